/* What is known of a process's threads apart from their tracks: the id that the trace gives each,
 * and its latest name. A thread is identified by the kernel's id and by its serial number, since
 * that id may be reused. Safe on any thread. */
#ifndef MANAGER_STATE_PROCESS_THREADS_H
#define MANAGER_STATE_PROCESS_THREADS_H

#include "manager/calls/trace_ids.h"
#include "manager/calls/track.h"

struct process_threads;

/* Both arguments must outlive the result. */
struct process_threads *process_threads_new(struct process_info *process, struct trace_ids *ids);
void process_threads_free(struct process_threads *threads);

/* For a recording that starts afresh, in which each thread is counted again. */
void process_threads_reset(struct process_threads *threads);

/* Makes a track for the thread, with the id that its earlier tracks had, if any. */
struct track *process_threads_new_track(struct process_threads *threads, uint32_t os_tid,
                                        uint32_t serial);

/* Call it for a thread whose buffer has passed to another, after its track has ended. */
void process_threads_forget(struct process_threads *threads, uint32_t os_tid, uint32_t serial);

/* The trace's id for the latest thread to have `os_tid`. For an unknown thread it is `os_tid`. */
uint64_t process_threads_trace_id(struct process_threads *threads, uint32_t os_tid);

/* `name` need not be terminated. */
void process_threads_rename(struct process_threads *threads, uint32_t os_tid, uint32_t serial,
                            const char name[THREAD_NAME_BYTES]);

/* Gives a track that is ending its thread's latest name. */
void process_threads_name_track(struct process_threads *threads, struct track *track);

#endif

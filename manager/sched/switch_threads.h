/* Finds the thread of the trace that a context switch belongs to. A switch has only the kernel's
 * id, which several threads may have held in turn. Their exits divide that id's time, and each part
 * goes to the track that began in it. It serves one thread at a time. */
#ifndef MANAGER_SCHED_SWITCH_THREADS_H
#define MANAGER_SCHED_SWITCH_THREADS_H

#include "manager/archive/archive.h"
#include "manager/calls/thread_table.h"
#include "manager/calls/trace_ids.h"

struct switch_threads;

/* `ids` must outlive the result. */
struct switch_threads *switch_threads_new(struct trace_ids *ids);
void switch_threads_free(struct switch_threads *threads);

/* These may come in any order. The track must be a thread's, and have ended. */
void switch_threads_add_track(struct switch_threads *threads, const struct track *track);
void switch_threads_add_exit(struct switch_threads *threads, uint32_t os_tid, uint64_t time);

/* The number of tracks and exits. */
size_t switch_threads_count(const struct switch_threads *threads);

/* Call it after the last addition. The archive must have named the threads of `table`. */
void switch_threads_finish(struct switch_threads *threads, struct thread_table *table);

/* Returns the trace's ids for the thread that had the kernel's at `time`, and names that thread in
 * the archive if it is not among the table's. */
struct fxt_thread switch_threads_introduce(struct switch_threads *threads, struct fxt_thread os_ids,
                                           uint64_t time, struct archive *archive);

#endif

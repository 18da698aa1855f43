/* A thread that runs no hook in an interval writes nothing, yet it is inside some calls all the
 * while, and perhaps in a wait. The manager reads the calls from its shadow stack, and makes the
 * context event for it. */
#ifndef MANAGER_DRAIN_IDLE_THREAD_H
#define MANAGER_DRAIN_IDLE_THREAD_H

#include "manager/state/decode_context.h"

struct idle_thread;

/* Returns NULL if the thread has seen `config`, or is in no call and has not been polled. Free the
 * result with g_free. For the main thread. */
struct idle_thread *idle_thread_capture(struct thread_buffer *buffer, struct process_state *process,
                                        const struct thread_config *config);

uint32_t idle_thread_interval(const struct idle_thread *idle);

/* Returns a new array of the struct function that it is in, the outermost first. */
GPtrArray *idle_thread_functions(const struct idle_thread *idle, struct process_state *process);

/* Opens its calls, unless the thread has written a context for that interval itself since. */
void idle_thread_dispatch(const struct idle_thread *idle, struct decoder *decoder);

/* Gives a track to a thread that has been polled in the latest interval but has no buffer, as after
 * a late join. The process has ended at `time`. For the main thread. */
void idle_thread_record_unbuffered(struct process_state *process, uint32_t tid, const char *name,
                                   uint64_t time);

#endif

/* A thread that runs no hook in an interval writes nothing, yet it is inside some calls all the
 * while. The manager reads them from its shadow stack, and makes the context event for it. */
#ifndef MANAGER_DRAIN_IDLE_THREAD_H
#define MANAGER_DRAIN_IDLE_THREAD_H

#include "manager/state/decode_context.h"

struct idle_thread;

/* Returns NULL if the thread has seen `config`, or is in no call. Free the result with g_free. For
 * the main thread. */
struct idle_thread *idle_thread_capture(struct thread_buffer *buffer, const struct actions *actions,
                                        const struct thread_config *config);

/* Opens its calls, unless the thread has written a context for that interval itself since. */
void idle_thread_dispatch(const struct idle_thread *idle, struct decoder *decoder);

#endif

/* Reads a ring while its thread may be writing in it. For the main thread. */
#ifndef MANAGER_SHM_RING_BUFFER_H
#define MANAGER_SHM_RING_BUFFER_H

#include <glib.h>

#include "protocol/layout.h"

/* While the rings are frozen, a thread that has filled one sub-buffer does not start to overwrite
 * the other. */
void rings_freeze(struct control *control);
void rings_thaw(struct control *control);

/* Call it at each heartbeat. It thaws rings that stay frozen because the thread that froze them has
 * died, or because of a wild store. */
void rings_thaw_if_forgotten(struct control *control, bool *were_frozen);

/* A private copy of the buffer, without its shadow stack, to be freed with g_free. */
struct thread_buffer *ring_copy(struct thread_buffer *buffer, uint32_t subbuffer_slots);

/* Frees the memory of both sub-buffers, in a buffer that a process will keep mapped after the
 * session. */
void ring_release(struct thread_buffer *buffer, uint32_t subbuffer_slots);

/* How far the thread has come. */
struct buffer_progress {
    uint32_t wrap_count;
    uint64_t slots; /* written since the buffer was opened */
};

struct buffer_progress buffer_progress(struct thread_buffer *buffer, uint32_t subbuffer_slots);

#endif

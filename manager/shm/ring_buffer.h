/* Looking at a buffer while its thread is writing in it. */
#ifndef MANAGER_SHM_RING_BUFFER_H
#define MANAGER_SHM_RING_BUFFER_H

#include <glib.h>

#include "protocol/layout.h"

/* Between these two, a thread that has filled a sub-buffer of its ring does not start on the other.
 */
void rings_freeze(struct control *control);
void rings_thaw(struct control *control);

/* For each heartbeat: thaws rings whose freezer has died, or that a wild store froze. */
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

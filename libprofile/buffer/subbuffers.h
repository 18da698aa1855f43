/* A buffer's two sub-buffers: handing a full one to the manager, and opening the other. Only the
 * writer's own thread may pass it to these functions. */
#ifndef LIBPROFILE_BUFFER_SUBBUFFERS_H
#define LIBPROFILE_BUFFER_SUBBUFFERS_H

#include <stdbool.h>

#include "libprofile/buffer/buffer_writer.h"

/* Moves to the next sub-buffer if this one is full, which may mean waiting for the manager. Also
 * writes a context if one is needed. Returns false if the caller's event must be dropped
 * instead. */
bool subbuffers_make_room(struct buffer_writer *writer);

/* Call this when the recording has been cleared. It gives a oneshot buffer all its space back. */
void subbuffers_reset(struct buffer_writer *writer);

/* If the hook that a signal interrupted has reserved its slots and not committed them, commits them
 * for it. Returns whether it had to. Call it with signals blocked. */
bool subbuffers_finish_interrupted_event(struct buffer_writer *writer);

/* Sets the function to call on each new sub-buffer. It runs with signals blocked, and there is room
 * for one event. Its time counts as a stall, not as the program's. */
void subbuffers_on_switch(void (*callback)(struct buffer_writer *writer));

#endif

/* A buffer's two rolling sub-buffers: handing a full one over and opening the other. */
#ifndef LIBPROFILE_BUFFER_SUBBUFFERS_H
#define LIBPROFILE_BUFFER_SUBBUFFERS_H

#include <stdbool.h>

#include "libprofile/buffer/buffer_writer.h"

/* Moves to the next sub-buffer if this one is full, and writes the context if one is owed. False if
 * the event at hand has to be dropped instead. */
bool subbuffers_make_room(struct buffer_writer *writer);

/* The manager has forgotten what the buffer holds, so a oneshot buffer has all its room again. */
void subbuffers_reset(struct buffer_writer *writer);

/* If the hook that a signal interrupted has reserved its slots and not committed them, commits them
 * for it. Returns whether it had to. Call it with signals blocked. */
bool subbuffers_finish_interrupted_event(struct buffer_writer *writer);

/* Has `callback` called on each new sub-buffer, with signals blocked and room for an event. Its
 * time is put down to waiting for the manager, not to the program. */
void subbuffers_on_switch(void (*callback)(struct buffer_writer *writer));

#endif

/* A lane's two rolling halves: handing a full one over and opening the other. */
#ifndef LIBPROFILE_HALVES_H
#define LIBPROFILE_HALVES_H

#include <stdbool.h>

#include "libprofile/buffer/buffer_writer.h"

/* Moves to the next half if this one is full, and writes the context if one is owed. False if the
 * event at hand has to be dropped instead. */
bool halves_make_room(struct recorder *recorder);

/* The manager has forgotten what the lane holds, so a oneshot buffer has all its room again. */
void halves_start_afresh(struct recorder *recorder);

/* If the hook that a signal interrupted has reserved its slots and not committed them, commits them
 * for it. Returns whether it had to. Call it with signals blocked. */
bool halves_finish_interrupted_event(struct recorder *recorder);

/* Has `interlude` called on each new half, with signals blocked and room for an event. Its time is
 * put down to waiting for the manager, not to the program. */
void halves_set_interlude(void (*interlude)(struct recorder *recorder));

#endif

/* Looking at a lane while its thread is writing in it. */
#ifndef MANAGER_RING_H
#define MANAGER_RING_H

#include <glib.h>

#include "protocol/layout.h"

/* Between these two, a thread that has filled a half of its ring does not start on the other. */
void rings_freeze(struct control *control);
void rings_thaw(struct control *control);

/* For each heartbeat: thaws rings whose freezer has died, or that a wild store froze. */
void rings_thaw_if_forgotten(struct control *control, bool *were_frozen);

/* A private copy of the lane, without its shadow stack, to be freed with g_free. */
struct lane *ring_copy(struct lane *lane, uint32_t half_slots);

/* Frees the memory of both halves, in a lane that a process will keep mapped after the session. */
void ring_release(struct lane *lane, uint32_t half_slots);

/* How far the thread has come. */
struct lane_progress {
    uint32_t wrap_count;
    uint64_t slots; /* written since the lane was opened */
};

struct lane_progress lane_progress(struct lane *lane, uint32_t half_slots);

#endif

/* The calls on the timeline: the longest that fit the budget, by one threshold over the whole run.
 * A parent is never shorter than its child, so what remains is a valid tree.
 *
 * A histogram of what is kept lets the threshold rise at no cost. The calls that it passes are
 * swept out a chunk at a time, as room is needed, so no drain ever pauses for long. Safe on any
 * thread. */
#ifndef MANAGER_TIMELINE_TIMELINE_H
#define MANAGER_TIMELINE_TIMELINE_H

#include <stdatomic.h>

#include "manager/timeline/call_list.h"

enum {
    THRESHOLD_PRECISION_BITS = 5,
    THRESHOLD_STEPS = (65 - THRESHOLD_PRECISION_BITS) << THRESHOLD_PRECISION_BITS,
};

struct timeline {
    GMutex lock;
    uint64_t budget;
    _Atomic uint64_t threshold; /* nanoseconds; it only rises */
    unsigned threshold_step;
    uint64_t counts[THRESHOLD_STEPS];
    uint64_t inherited_counts[THRESHOLD_STEPS];
    uint64_t kept;   /* calls at or above the threshold */
    uint64_t stored; /* those, and the ones not yet swept out */
    GQueue lists;    /* of struct call_list; the first is being swept */
    struct call_chunk *next_to_sweep;
    struct chunk_pool chunks;
};

struct timeline *timeline_new(uint64_t budget);
void timeline_free(struct timeline *timeline);

/* Calls shorter than this need not be offered. */
static inline uint64_t timeline_threshold(struct timeline *timeline)
{
    return atomic_load_explicit(&timeline->threshold, memory_order_relaxed);
}

/* The next calls to have ended on the track. */
void timeline_add(struct timeline *timeline, struct track *track, const struct call *calls,
                  size_t count);

/* Raises the threshold until at most `room` calls are kept. */
void timeline_shrink(struct timeline *timeline, uint64_t room);

/* Of the calls kept, those that were seen to begin. For when no more will come. */
uint64_t timeline_calls(const struct timeline *timeline);

#endif

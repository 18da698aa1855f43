/* The calls on the timeline: the longest that fit the budget, by one threshold over the whole run
 * (see support/budget_policy.h).
 *
 * A histogram of the durations lets the threshold rise at no cost. The calls that it passes are
 * swept out a chunk at a time, as room is needed, so no drain ever pauses for long. The ties that
 * were added before it passed them are held as far as there is room, to fill the budget in the end.
 * Any thread may call these functions. */
#ifndef MANAGER_TIMELINE_TIMELINE_H
#define MANAGER_TIMELINE_TIMELINE_H

#include <stdatomic.h>

#include "manager/timeline/call_list.h"
#include "manager/util/diagnostics.h"
#include "support/budget_policy.h"

enum {
    THRESHOLD_PRECISION_BITS = 5,
    THRESHOLD_BUCKETS = LOG_BUCKETS(THRESHOLD_PRECISION_BITS),
};

struct timeline {
    GMutex lock;
    uint64_t budget;
    _Atomic uint64_t threshold; /* the cutoff in nanoseconds, for reading without the lock */
    struct duration_cutoff cutoff;
    uint64_t counts[THRESHOLD_BUCKETS];
    uint64_t inherited_counts[THRESHOLD_BUCKETS];
    struct tie_choice chosen; /* zero until timeline_fill */
    uint64_t stored;          /* the calls that are kept, and those not yet swept out */
    GQueue lists;             /* of struct call_list; the first is being swept */
    struct call_chunk *next_to_sweep;
    struct chunk_pool chunks;

    GSequence *ended_lists; /* those of tracks that have ended, by their longest calls */
    uint64_t dropped_tracks, longest_dropped_ns;
};

struct timeline *timeline_new(uint64_t budget);
void timeline_free(struct timeline *timeline);

/* Calls shorter than this need not be added. It only ever rises. */
static inline uint64_t timeline_threshold(struct timeline *timeline)
{
    return atomic_load_explicit(&timeline->threshold, memory_order_relaxed);
}

/* Copies the calls, which must be the next ones that ended on the track. */
void timeline_add(struct timeline *timeline, struct track *track, const struct call *calls,
                  size_t count);

/* Call it after the track's last calls. Past the budget's limit on tracks, the one whose longest
 * call is the shortest loses them all, and the others keep their detail. */
void timeline_end_track(struct timeline *timeline, struct track *track);

/* Every call that lasts this long, and whose start was recorded, is kept. It is 0 if all are. */
uint64_t timeline_complete_from(struct timeline *timeline);

/* Adds a note if tracks have lost their calls. */
void timeline_report(const struct timeline *timeline, struct diagnostics *diagnostics);

/* Raises the threshold until at most `room` calls are kept. */
void timeline_shrink(struct timeline *timeline, uint64_t room);

/* The rest may be called only after the last timeline_add. */

/* The most calls that the timeline could still show, ties included. */
uint64_t timeline_most_calls(const struct timeline *timeline);

/* Keeps ties too, up to `room` calls in all. Call it once, after the last timeline_shrink. */
void timeline_fill(struct timeline *timeline, uint64_t room);

/* The calls in the lists that last this long are those that are kept. */
uint64_t timeline_shortest(struct timeline *timeline);

/* Counts the kept calls whose start was recorded. */
uint64_t timeline_calls(const struct timeline *timeline);

#endif

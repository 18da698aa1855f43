/* What a budget of events keeps, both in a recording and in `fxtprof cut`:
 *
 * - Each kind of event other than calls has a share, so that calls cannot push it out. The calls
 *   get whatever the shares leave unused.
 * - The longest calls stay, by one threshold. A parent is never shorter than its child, so what
 *   remains is still a tree.
 * - Calls that tie just under the threshold fill the room that is left, each only with its parent.
 *   Where the clock is coarse, they can be nearly all of the calls.
 * - A counter is thinned to its extremes (support/extremes.h).
 *
 * Each user has its own kinds and shares. The manager knows what caused an event but not how many
 * will follow, whereas cut knows the totals but only the types of the records. */
#ifndef SUPPORT_BUDGET_POLICY_H
#define SUPPORT_BUDGET_POLICY_H

#include "support/log_scale.h"

/* Returns that many thousandths of the budget. It rounds down, and does not overflow for any
 * budget. */
static inline uint64_t budget_share(uint64_t budget, unsigned per_thousand)
{
    return (uint64_t)((unsigned __int128)budget * per_thousand / 1000);
}

/* A threshold in a histogram of durations on a log scale. The caller owns the histogram, and adds
 * to `kept` whatever it counts in `bucket` or above. */
struct duration_cutoff {
    unsigned bucket; /* the lowest that is kept */
    uint64_t kept;
};

/* Raises the cutoff just far enough that at most `room` calls are kept. */
static inline void duration_cutoff_raise(struct duration_cutoff *cutoff, const uint64_t *histogram,
                                         uint64_t room)
{
    while (cutoff->kept > room)
        cutoff->kept -= histogram[cutoff->bucket++];
}

/* Returns the shortest duration that is kept, or UINT64_MAX if the cutoff has passed them all. */
static inline uint64_t duration_cutoff_ns(const struct duration_cutoff *cutoff, unsigned bits)
{
    return cutoff->bucket < LOG_BUCKETS(bits) ? log_bucket_floor(cutoff->bucket, bits) : UINT64_MAX;
}

/* Returns the shortest duration of a tie: a call in the highest bucket that is not kept whole. */
static inline uint64_t duration_cutoff_ties_ns(const struct duration_cutoff *cutoff, unsigned bits)
{
    return cutoff->bucket > 0 ? log_bucket_floor(cutoff->bucket - 1, bits) : 0;
}

#endif

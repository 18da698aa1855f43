/* A function's self time without what the machine and the tracer added to it, and how far that can
 * be trusted. It is what two runs are compared by. */
#ifndef ANALYSIS_VIEWS_NET_TIME_H
#define ANALYSIS_VIEWS_NET_TIME_H

#include "analysis/profile/profile.h"

struct net_time {
    uint64_t ns;         /* corrected self time, less the time for which it was preempted */
    uint64_t waiting_ns; /* a part of that */
    uint64_t hooks_ns;   /* what was taken off for the hooks */

    /* The part of `ns` that its typical calls account for. Interrupts and the like hit few calls,
     * so they do not change this. It is known only for many short calls that make no others. */
    bool has_typical;
    uint64_t typical_ns;
};

/* Returns an array with an element for each function, which the caller frees. A function whose flag
 * is set in `muted` gives its time to its callers, as it does anyway from the moment of muting. */
struct net_time *net_times(const struct profile *profile, const bool *muted);

/* The time for which the threads were preempted, and so may have kept each other waiting. */
uint64_t profile_preempted_ns(const struct profile *profile);

/* How much more of its running time the sampler missed in `run` than in `other`, at the same rate.
 * The kernel counts a thread as running while a hypervisor has taken its processor, but takes no
 * samples then. It is 0 if the samples cannot tell. */
uint64_t profile_stolen_ns(const struct profile *run, const struct profile *other);

#endif

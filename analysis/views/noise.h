/* Tells a change between two runs from what differs between any two. */
#ifndef ANALYSIS_VIEWS_NOISE_H
#define ANALYSIS_VIEWS_NOISE_H

#include "analysis/views/comparison.h"

/* The user's own: smaller changes do not matter. */
struct floors {
    uint64_t count; /* of calls or allocations */
    uint64_t bytes, ns;
};

/* What is known of the noise in a pair of runs. */
struct noise {
    struct floors floors;
    uint64_t run_ns, sampled_ns; /* of the first */
    uint64_t stolen_ns[2], preempted_ns[2], heap_sample_bytes[2];
    double slowness[2]; /* the share of its running time that a slower machine may explain */
};

struct noise noise_of(const struct profile *before, const struct profile *after,
                      const struct compared_function *total, struct floors floors);

/* A smaller change of time never matters. */
uint64_t noise_least_ns(const struct noise *noise);

struct change {
    /* Before and after. For time, they lack a difference that the machine may have caused. */
    uint64_t values[2];
    bool is_noise; /* the difference that is left does not matter */
    /* If a difference was left out: how much of one the machine may have caused. Otherwise 0. */
    uint64_t doubt_ns;
};

struct change change_of(const struct compared_function *function, enum measure_id measure,
                        const struct noise *noise);

#endif

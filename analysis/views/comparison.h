/* Compares two profiles. Functions are paired by name, because a rebuild moves addresses and
 * lines. Where several have one name, they are paired by the ends of their paths. */
#ifndef ANALYSIS_VIEWS_COMPARISON_H
#define ANALYSIS_VIEWS_COMPARISON_H

#include "analysis/profile/profile.h"

enum measure_id {
    MEASURE_TIME, /* net self time; see net_time.h */
    MEASURE_CALLS,
    MEASURE_ALLOCATIONS,
    MEASURE_BYTES,
    MEASURE_PEAK,
    MEASURE_LEAKED,
    MEASURE_CPU,      /* sampled self time */
    MEASURE_MAPPED,   /* anonymous bytes that are live at the end */
    MEASURE_RESIDENT, /* the peak, without our buffers; only the total has it */
    MEASURE_COUNT
};
enum side { BEFORE, AFTER };

/* Allocations and mappings belong to the function that called the allocator or mmap. */
struct compared_function {
    const char *name;   /* borrowed from a profile, as `path` is */
    const char *path;   /* the end of its file's path if others have its name, or else NULL */
    char *label;        /* the name, with `path` if there is one */
    GSList *symbols[2]; /* the struct profile_symbol of its rows in each run */
    bool in_baseline;   /* by its calls or allocations; being sampled is a matter of chance */
    bool muted;         /* in either run, so its calls are partial and its time is its callers' */
    uint64_t values[MEASURE_COUNT][2];
    uint64_t corrected_ns[2]; /* its self time as a report has it */
    uint64_t samples;         /* in both runs together */

    /* As in struct net_time. */
    uint64_t waiting_ns[2], hooks_ns[2], typical_ns[2];
    bool lacks_typical; /* in either run; `typical_ns` is then 0 in both */
};

/* Returns an array of struct compared_function, which the caller frees before the profiles. */
GPtrArray *compare_profiles(const struct profile *before, const struct profile *after);

/* Returns the sum of the functions, with a NULL name. It leaves out the calls of muted ones. */
struct compared_function compared_total(const GPtrArray *functions, const struct profile *before,
                                        const struct profile *after);

/* Returns the absolute difference between a pair of values, before and after. */
uint64_t compared_distance(const uint64_t values[2]);

/* Returns their change in percent. It is infinite if the value grew from zero. */
double compared_change(const uint64_t values[2]);

#endif

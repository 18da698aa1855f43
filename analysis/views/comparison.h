/* Compares two profiles. Functions are paired by name, because a rebuild moves addresses and
 * lines. Where several have one name, they are paired by the ends of their paths. */
#ifndef ANALYSIS_VIEWS_COMPARISON_H
#define ANALYSIS_VIEWS_COMPARISON_H

#include "analysis/profile/profile.h"

enum measure_id {
    MEASURE_TIME,
    MEASURE_CALLS,
    MEASURE_ALLOCATIONS,
    MEASURE_BYTES,
    MEASURE_PEAK,
    MEASURE_LEAKED,
    MEASURE_CPU,
    MEASURE_COUNT
};
enum side { BEFORE, AFTER };

/* Time is corrected self time, and CPU time is sampled self time. Allocations belong to the
 * function that called the allocator. */
struct compared_function {
    const char *name;   /* borrowed from a profile, as `path` is */
    const char *path;   /* the end of its file's path if others have its name, or else NULL */
    char *label;        /* the name, with `path` if there is one */
    GSList *symbols[2]; /* the struct profile_symbol of its rows in each run */
    bool in_baseline;   /* by its calls or allocations; being sampled is a matter of chance */
    bool muted;         /* in either run */
    uint64_t values[MEASURE_COUNT][2];
    uint64_t samples;       /* in both runs together */
    uint64_t correction_ns; /* subtracted from its time, in both runs together */
};

/* Returns an array of struct compared_function, which the caller frees before the profiles. */
GPtrArray *compare_profiles(const struct profile *before, const struct profile *after);

/* Returns the sum of the functions, with a NULL name. */
struct compared_function compared_total(const GPtrArray *functions);

/* Returns the absolute difference between before and after. */
uint64_t compared_distance(const struct compared_function *function, enum measure_id measure);

/* Returns the change in percent. It is infinite if the value grew from zero. */
double compared_change(const struct compared_function *function, enum measure_id measure);

/* Returns whether the change is too small to matter. Times differ from run to run, and more so
 * where the correction is large or the samples are few. Counts are exact, and their changes matter
 * from `least_count` up.
 */
bool change_is_noise(const struct compared_function *function,
                     const struct compared_function *total, enum measure_id measure,
                     uint64_t least_count);

#endif

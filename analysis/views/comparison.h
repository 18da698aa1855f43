/* Two profiles side by side. Functions are paired by name, as a rebuild moves addresses and lines.
 */
#ifndef ANALYSIS_VIEWS_COMPARISON_H
#define ANALYSIS_VIEWS_COMPARISON_H

#include "analysis/profile/profile.h"

enum measure_id { MEASURE_TIME, MEASURE_CALLS, MEASURE_ALLOCATIONS, MEASURE_BYTES, MEASURE_COUNT };
enum side { BEFORE, AFTER };

/* Time is corrected self time. Allocations belong to the function that called the allocator. */
struct compared_function {
    const char *name; /* borrowed from a profile */
    bool in_baseline;
    bool muted; /* in either run */
    uint64_t values[MEASURE_COUNT][2];
    uint64_t correction_ns; /* taken off its time, both runs together */
};

/* An array of compared_function. */
GPtrArray *compare_profiles(const struct profile *before, const struct profile *after);

/* Their sum, which has no name. */
struct compared_function compared_total(const GPtrArray *functions);

/* How far it moved, in either direction. */
uint64_t compared_distance(const struct compared_function *function, enum measure_id measure);

/* In percent; infinite from zero to more. */
double compared_change(const struct compared_function *function, enum measure_id measure);

/* Whether the change is too small to tell from chance. Counts are exact, but times differ from run
 * to run, and more so where much was taken off them. */
bool change_is_noise(const struct compared_function *function,
                     const struct compared_function *total, enum measure_id measure);

#endif

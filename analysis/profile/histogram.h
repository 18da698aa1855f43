/* Call durations in logarithmic buckets: eight to each power of two, exact below 16 ns. The middle
 * of a bucket is within 6.25% of every value in it. */
#ifndef ANALYSIS_PROFILE_HISTOGRAM_H
#define ANALYSIS_PROFILE_HISTOGRAM_H

#include <stdint.h>

#include "support/log_scale.h"

enum {
    HISTOGRAM_PRECISION_BITS = 3,
    HISTOGRAM_BUCKETS = LOG_BUCKETS(HISTOGRAM_PRECISION_BITS),
};

static inline unsigned histogram_bucket(uint64_t ns)
{
    return log_bucket(ns, HISTOGRAM_PRECISION_BITS);
}

/* Stores only the buckets from the first that is used to the last. A zeroed histogram is empty. */
struct histogram {
    unsigned first, length;
    uint64_t *counts;
};

/* Adds `count` values to a bucket. */
void histogram_add(struct histogram *histogram, unsigned bucket, uint64_t count);

/* Frees the counts and leaves the histogram empty. */
void histogram_clear(struct histogram *histogram);

/* Adds the counts of `from` to `into`. */
void histogram_merge(struct histogram *into, const struct histogram *from);

/* The middle of the bucket that holds the given percentile, by nearest rank; 0 if it is empty. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);

/* The most that the mean of the smallest values can be, from that share of them; 0 if it is
 * empty. */
double histogram_mean_of_fastest(const struct histogram *histogram, unsigned percent);

#endif

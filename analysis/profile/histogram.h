/* Call durations in logarithmic buckets: eight to each power of two, exact below 16 ns. The middle
 * of a bucket is within 6.25% of every value in it. */
#ifndef ANALYSIS_PROFILE_HISTOGRAM_H
#define ANALYSIS_PROFILE_HISTOGRAM_H

#include <stdint.h>

enum {
    HISTOGRAM_PRECISION_BITS = 3,
    HISTOGRAM_BUCKETS = (65 - HISTOGRAM_PRECISION_BITS) << HISTOGRAM_PRECISION_BITS,
};

/* The bucket of `value` on a scale with 2^bits buckets to each power of two. */
static inline unsigned log_bucket(uint64_t value, unsigned bits)
{
    unsigned shift = (63U ^ (unsigned)__builtin_clzll(value | 1U << bits)) - bits;
    return (shift << bits) + (unsigned)(value >> shift);
}

/* The smallest value in a bucket of that scale. */
static inline uint64_t log_bucket_floor(unsigned bucket, unsigned bits)
{
    unsigned shift = bucket >> bits ? (bucket >> bits) - 1 : 0;
    return (uint64_t)(bucket - (shift << bits)) << shift;
}

static inline unsigned histogram_bucket(uint64_t ns)
{
    return log_bucket(ns, HISTOGRAM_PRECISION_BITS);
}

/* The occupied stretch of the buckets. */
struct histogram {
    unsigned first, length;
    uint64_t *counts;
};

/* A zeroed histogram is empty. */
void histogram_add(struct histogram *histogram, unsigned bucket, uint64_t count);
void histogram_clear(struct histogram *histogram);
void histogram_merge(struct histogram *into, const struct histogram *from);

/* The middle of the bucket that holds the given percentile, by nearest rank; 0 if it is empty. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);

#endif

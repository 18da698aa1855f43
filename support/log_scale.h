/* Logarithmic buckets for histograms. A scale has 2^bits buckets for each power of two, so values
 * below 2^(bits + 1) have a bucket each. */
#ifndef SUPPORT_LOG_SCALE_H
#define SUPPORT_LOG_SCALE_H

#include <stdint.h>

/* The number of buckets that cover all 64-bit values. */
#define LOG_BUCKETS(bits) ((65U - (bits)) << (bits))

/* Returns the bucket that holds `value`. */
static inline unsigned log_bucket(uint64_t value, unsigned bits)
{
    unsigned shift = (63U ^ (unsigned)__builtin_clzll(value | 1U << bits)) - bits;
    return (shift << bits) + (unsigned)(value >> shift);
}

/* Returns the smallest value in the bucket. */
static inline uint64_t log_bucket_floor(unsigned bucket, unsigned bits)
{
    unsigned shift = bucket >> bits ? (bucket >> bits) - 1 : 0;
    return (uint64_t)(bucket - (shift << bits)) << shift;
}

#endif

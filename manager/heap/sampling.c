#include "manager/heap/sampling.h"

#include <math.h>

#include "support/log_scale.h"

enum { SIZE_PRECISION_BITS = 3, SIZE_BUCKETS = LOG_BUCKETS(SIZE_PRECISION_BITS) };

static double chance(uint64_t size, uint64_t sample_bytes)
{
    return sample_bytes ? -expm1(-(double)MAX(size, 1) / (double)sample_bytes) : 1;
}

/* A block stands for as many as the inverse of its chance of being picked. That is rounded at
 * random, so that sums are unbiased, but the same way at its allocation and at its free. */
struct amount sample_estimate(uint64_t address, uint64_t size, uint64_t sample_bytes)
{
    const double blocks = 1 / chance(size, sample_bytes);
    const uint64_t hash = hash_mix(address ^ size << 32);

    return (struct amount){(uint64_t)(blocks + (double)hash * 0x1p-64),
                           (uint64_t)(blocks * (double)size + 0.5)};
}

bool sample_keeps(uint64_t size, uint64_t from, uint64_t to, uint64_t *random)
{
    const uint64_t bits = hash_mix(hash_combine(0, hash_combine(0, ++*random)));

    return from == to || (double)bits * 0x1p-64 * chance(size, from) < chance(size, to);
}

static void count_size(void *counts, const struct block *block)
{
    ((uint64_t *)counts)[log_bucket(block->size, SIZE_PRECISION_BITS)]++;
}

static double expected_to_stay(const uint64_t *counts, uint64_t from, uint64_t to)
{
    double sum = 0;

    for (unsigned bucket = 0; bucket < SIZE_BUCKETS; bucket++) {
        const uint64_t size = log_bucket_floor(bucket, SIZE_PRECISION_BITS);
        sum += (double)counts[bucket] * chance(size, to) / chance(size, from);
    }
    return sum;
}

uint64_t sample_bytes_for(struct block_table *blocks, uint64_t from, size_t count)
{
    uint64_t counts[SIZE_BUCKETS] = {0}, to = UINT64_C(1) << g_bit_storage(from);

    block_table_visit(blocks, count_size, counts);
    while (to < UINT64_C(1) << 62 && expected_to_stay(counts, from, to) > (double)count)
        to *= 2;
    return to;
}

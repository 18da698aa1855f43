/* HEAP_SAMPLE. Every byte allocated is equally likely to be picked, and a block is recorded if one
 * of its bytes is. The two inline tests are all that the other blocks cost. */
#ifndef INSTRUMENT_HEAP_HEAP_SAMPLER_H
#define INSTRUMENT_HEAP_HEAP_SAMPLER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/hash.h"
#include "libprofile/sys/compiler.h"

enum { SAMPLE_BUCKET_BITS = 16, SAMPLE_BUCKETS = 1 << SAMPLE_BUCKET_BITS };

struct sample_filter {
    atomic_bool is_on;
    _Atomic uint8_t blocks[SAMPLE_BUCKETS]; /* how many live ones were picked, in each bucket */
};

extern INTERNAL struct sample_filter sample_filter;
extern INTERNAL _Thread_local size_t bytes_until_sample; /* 0 unless sampling */

/* The quick test for an allocation. If it is true the block is not recorded; otherwise
 * heap_sampler_picks decides. `may_skip` is false before relocation, when the countdown is
 * not yet there. */
static ALWAYS_INLINE bool heap_sampler_skips(size_t size, bool may_skip)
{
    if (size >= bytes_until_sample || UNLIKELY(!may_skip))
        return false;
    bytes_until_sample -= size;
    return true;
}

static ALWAYS_INLINE uint32_t sample_bucket(const void *block)
{
    return hash_index((uintptr_t)block, SAMPLE_BUCKET_BITS);
}

/* The quick test for a free. If it is true the free is not recorded; otherwise heap_sampler_forget
 * decides. */
static ALWAYS_INLINE bool heap_sampler_never_picked(const void *block)
{
    return atomic_load_explicit(&sample_filter.is_on, memory_order_relaxed) &&
           !atomic_load_explicit(&sample_filter.blocks[sample_bucket(block)], memory_order_relaxed);
}

/* The slow paths of the next two. */
bool heap_sampler_draw(const void *block, size_t size, uint32_t mean);
bool heap_sampler_remove(const void *block);

static ALWAYS_INLINE bool heap_sampler_is_on(void)
{
    return atomic_load_explicit(&sample_filter.is_on, memory_order_relaxed);
}

/* Whether to record a block that has just been allocated. A `mean` of 0 picks them all. */
static ALWAYS_INLINE bool heap_sampler_picks(const void *block, size_t size, uint32_t mean)
{
    return LIKELY(!(mean | bytes_until_sample | heap_sampler_is_on())) ||
           heap_sampler_draw(block, size, mean);
}

/* Forgets a block that is being freed, and returns whether it may have been picked. */
static ALWAYS_INLINE bool heap_sampler_forget(const void *block)
{
    return LIKELY(!heap_sampler_is_on()) || heap_sampler_remove(block);
}

/* Keeps heap_sampler_never_picked from ever being true of this address. */
void heap_sampler_always_check(const void *block);

#endif

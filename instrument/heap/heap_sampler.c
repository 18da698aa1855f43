#include "instrument/heap/heap_sampler.h"

#include "base/hash.h"
#include "libprofile/sys/clock.h"
#include "libprofile/sys/side_stack.h"

/* A bucket that has once overflowed has all its frees recorded; the manager ignores the extra. */
enum { BUCKET_SLOTS = 4, OVERFLOWED = 0x80 };

struct sample_filter sample_filter;
_Thread_local size_t bytes_until_sample;

static const void *_Atomic picked[SAMPLE_BUCKETS][BUCKET_SLOTS];

/* SplitMix64. */
static uint64_t random_bits(void)
{
    static _Thread_local uint64_t state;

    if (!state)
        state = ticks_now() ^ (uintptr_t)&state << 16;
    uint64_t bits = state += HASH_MULTIPLIER;
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* The negated logarithm of a uniform number, by the series for atanh: the runtime has no libm. */
static double random_exponential(void)
{
    const uint64_t bits = random_bits() | 1;
    const int halvings = __builtin_clzll(bits);
    const double fraction = (double)(bits << halvings) * 0x1p-64;
    const double x = (1 - fraction) / (1 + fraction);
    double sum = 0;

    for (int odd = 13; odd > 0; odd -= 2)
        sum = sum * x * x + 1.0 / odd;
    return halvings * 0.6931471805599453 + 2 * x * sum;
}

static void draw_countdown(void *mean)
{
    bytes_until_sample = (size_t)(random_exponential() * *(const uint32_t *)mean) + 1;
}

/* The caller of a detour may keep values in the vector registers. */
static void start_countdown(uint32_t mean)
{
    side_stack_run_if_patched(draw_countdown, &mean);
}

static bool replace_in_bucket(uint32_t bucket, const void *from, const void *to)
{
    for (int slot = 0; slot < BUCKET_SLOTS; slot++) {
        const void *expected = from;
        if (atomic_load_explicit(&picked[bucket][slot], memory_order_relaxed) == from &&
            atomic_compare_exchange_strong(&picked[bucket][slot], &expected, to))
            return true;
    }
    return false;
}

void heap_sampler_always_check(const void *block)
{
    sample_filter.blocks[sample_bucket(block)] |= OVERFLOWED;
}

bool heap_sampler_draw(const void *block, size_t size, uint32_t mean)
{
    if (atomic_load_explicit(&sample_filter.is_on, memory_order_relaxed) != (mean > 0))
        sample_filter.is_on = mean > 0;
    if (mean == 0) {
        bytes_until_sample = 0;
        return true;
    }
    if (bytes_until_sample == 0)
        start_countdown(mean);
    if (heap_sampler_skips(size, true))
        return false;
    start_countdown(mean);
    if (replace_in_bucket(sample_bucket(block), NULL, block))
        sample_filter.blocks[sample_bucket(block)]++;
    else
        heap_sampler_always_check(block);
    return true;
}

bool heap_sampler_remove(const void *block)
{
    const uint32_t bucket = sample_bucket(block);

    if (!atomic_load_explicit(&sample_filter.is_on, memory_order_relaxed))
        return true;
    if (!replace_in_bucket(bucket, block, NULL))
        return sample_filter.blocks[bucket] & OVERFLOWED;
    sample_filter.blocks[bucket]--;
    return true;
}

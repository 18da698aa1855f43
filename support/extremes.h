/* The least and the greatest of consecutive samples of a counter. Thinning keeps these two, so that
 * peaks and troughs survive. If several samples have the same value, the first is kept. */
#ifndef SUPPORT_EXTREMES_H
#define SUPPORT_EXTREMES_H

#include <stdint.h>

struct counter_point {
    uint64_t time, value;
};

/* Initialize both members with the first sample. */
struct extremes {
    struct counter_point least, greatest;
};

enum { EXTREME_LEAST = 1, EXTREME_GREATEST = 2 };

/* Returns a flag for each extreme that the point has replaced. */
static inline unsigned extremes_add(struct extremes *extremes, struct counter_point point)
{
    unsigned replaced = 0;

    if (point.value < extremes->least.value) {
        extremes->least = point;
        replaced |= EXTREME_LEAST;
    }
    if (point.value > extremes->greatest.value) {
        extremes->greatest = point;
        replaced |= EXTREME_GREATEST;
    }
    return replaced;
}

/* Values are compared as unsigned integers. These functions map the bits of a double to an integer
 * that sorts as the double does, and back. */
static inline uint64_t ordered_from_double_bits(uint64_t bits)
{
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static inline uint64_t ordered_to_double_bits(uint64_t value)
{
    return value >> 63 ? value & ~(UINT64_C(1) << 63) : ~value;
}

#endif

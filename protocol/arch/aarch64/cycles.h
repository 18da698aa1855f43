/* The aarch64 side of protocol/arch/cycles.h. */
#ifndef PROTOCOL_ARCH_AARCH64_CYCLES_H
#define PROTOCOL_ARCH_AARCH64_CYCLES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The counter may advance only every few tens of nanoseconds. */
enum { CYCLES_MAY_TIE = true };

static inline uint64_t cycles_now(void)
{
    uint64_t cycles;

    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
}

static inline void ticks_fence(void)
{
    __asm__ volatile("isb" ::: "memory");
}

/* The architecture promises one steady counter for all cores. */
static inline bool cycles_are_steady(void)
{
    return true;
}

static inline const char *cycles_clocksource(void)
{
    return NULL;
}

#endif

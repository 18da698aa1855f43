/* The clock that events are stamped with. The manager chooses one for the whole session and turns
 * its ticks into CLOCK_MONOTONIC nanoseconds. */
#ifndef PROTOCOL_TICKS_H
#define PROTOCOL_TICKS_H

#include <stdint.h>
#include <time.h>

#include "protocol/kernel.h"

enum tick_source { TICKS_CYCLES, TICKS_MONOTONIC };

static inline uint64_t cycles_now(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t cycles;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#endif
}

/* Keeps the processor from reading the counter ahead of the instructions before it. Stamps that
 * are compared across threads need that; those of calls do not. */
static inline void ticks_fence(void)
{
#if defined(__x86_64__)
    __asm__ volatile("lfence" ::: "memory");
#else
    __asm__ volatile("isb" ::: "memory");
#endif
}

static inline uint64_t timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

#endif

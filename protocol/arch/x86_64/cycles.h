/* The x86-64 side of protocol/arch/cycles.h. */
#ifndef PROTOCOL_ARCH_X86_64_CYCLES_H
#define PROTOCOL_ARCH_X86_64_CYCLES_H

#include <cpuid.h>
#include <stdbool.h>
#include <stdint.h>

enum { CYCLES_MAY_TIE = false };

static inline uint64_t cycles_now(void)
{
    return __builtin_ia32_rdtsc();
}

static inline void ticks_fence(void)
{
    __asm__ volatile("lfence" ::: "memory");
}

static inline bool cycles_are_steady(void)
{
    const unsigned power_leaf = 0x80000007, invariant_tsc = 1 << 8;
    unsigned a, b, c, d;

    return __get_cpuid(power_leaf, &a, &b, &c, &d) && (d & invariant_tsc);
}

static inline const char *cycles_clocksource(void)
{
    return "tsc";
}

#endif

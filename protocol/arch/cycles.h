/* The processor's cycle counter. Each architecture defines:
 *
 *     uint64_t cycles_now(void)
 *         Reads the counter.
 *     void ticks_fence(void)
 *         Keeps the processor from reading the counter ahead of earlier instructions. Stamps that
 *         are compared across threads need that; those of calls do not.
 *     bool cycles_are_steady(void)
 *         Whether the processor says that the counter runs at one rate in every power state.
 *     const char *cycles_clocksource(void)
 *         The clock source that the kernel withdraws if the cores' counters drift apart, or NULL
 *         if they cannot.
 *     CYCLES_MAY_TIE
 *         Whether the counter can stand still while one thread passes something to another. */
#ifndef PROTOCOL_ARCH_CYCLES_H
#define PROTOCOL_ARCH_CYCLES_H

#if defined(__x86_64__)
#include "protocol/arch/x86_64/cycles.h"
#else
#include "protocol/arch/aarch64/cycles.h"
#endif

#endif

/* The runtime's clocks. Reading them is safe on any thread and in a signal handler. */
#ifndef LIBPROFILE_SYS_CLOCK_H
#define LIBPROFILE_SYS_CLOCK_H

#include <stdint.h>

#include "libprofile/sys/compiler.h"
#include "protocol/ticks.h"

extern INTERNAL enum tick_source tick_source;

/* Sets the session's clock, and finds libc's clock_gettime. Call it once, at start-up. */
void clock_start(enum tick_source source);

/* CLOCK_MONOTONIC, in nanoseconds. */
uint64_t monotonic_now(void);

/* The same, up to a few milliseconds behind, at a fraction of the cost. */
uint64_t coarse_now(void);

/* The time on the session's clock. */
static inline uint64_t ticks_now(void)
{
    return LIKELY(tick_source == TICKS_CYCLES) ? cycles_now() : monotonic_now();
}

/* Waits for the clock to advance, and returns the new ticks. It is for the start of a slice that is
 * recorded at its end. aarch64's counter stands still for tens of nanoseconds. The manager spreads
 * out the events of one tick, and the slice must start after them all. */
uint64_t ticks_after_now(void);

#endif

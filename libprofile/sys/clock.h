#ifndef LIBPROFILE_SYS_CLOCK_H
#define LIBPROFILE_SYS_CLOCK_H

#include <stdint.h>

#include "libprofile/sys/compiler.h"
#include "protocol/ticks.h"

extern INTERNAL enum tick_source tick_source;

void clock_start(enum tick_source source);

uint64_t monotonic_now(void);

/* A few milliseconds behind, at a fraction of the cost. */
uint64_t coarse_now(void);

/* On the session's clock. */
static inline uint64_t ticks_now(void)
{
    return LIKELY(tick_source == TICKS_CYCLES) ? cycles_now() : monotonic_now();
}

/* For the start of a slice that is recorded at its end. aarch64's counter stands still for tens of
 * nanoseconds; the manager spreads out the events of one tick, and this must come after them all.
 */
uint64_t ticks_after_now(void);

#endif

/* The clock that events are stamped with. The manager chooses one for the whole session and turns
 * its ticks into CLOCK_MONOTONIC nanoseconds. */
#ifndef PROTOCOL_TICKS_H
#define PROTOCOL_TICKS_H

#include <stdint.h>
#include <time.h>

#include "protocol/arch/cycles.h"
#include "protocol/kernel.h"

enum tick_source { TICKS_CYCLES, TICKS_MONOTONIC };

static inline uint64_t timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

#endif

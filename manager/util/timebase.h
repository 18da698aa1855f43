/* Turns ticks into CLOCK_MONOTONIC nanoseconds.
 *
 * The mapping is one continuous chain of straight pieces, laid down ahead of the events and steered
 * towards the real clock. All threads share it, so times keep their order across threads, and it
 * follows the clock however NTP bends that over a long run. Safe on any thread. */
#ifndef MANAGER_UTIL_TIMEBASE_H
#define MANAGER_UTIL_TIMEBASE_H

#include <stdbool.h>
#include <stdint.h>

#include "protocol/settings.h"
#include "protocol/ticks.h"

struct timebase;

enum { TIME_SLOPE_BITS = 32 };

/* A straight piece, for ticks from `first` up to `first + span`. */
struct time_piece {
    uint64_t first, span;
    uint64_t first_ns;
    uint64_t slope; /* nanoseconds a tick, in fixed point */
};

static inline uint64_t time_piece_scale(const struct time_piece *piece, uint64_t ticks)
{
    return (uint64_t)((unsigned __int128)ticks * piece->slope >> TIME_SLOPE_BITS);
}

/* The longest span for which time_piece_at holds: over four seconds. */
static inline uint64_t time_piece_longest_span(const struct time_piece *piece)
{
    return UINT64_MAX / (piece->slope + 1);
}

/* The time at so many ticks into the piece, by a narrow multiplication. */
static inline uint64_t time_piece_at(const struct time_piece *piece, uint64_t ticks)
{
    return piece->first_ns + (ticks * piece->slope >> TIME_SLOPE_BITS);
}

struct timebase *timebase_new(enum clock_choice choice);
void timebase_free(struct timebase *timebase);

enum tick_source timebase_source(const struct timebase *timebase);
uint64_t timebase_ticks_now(const struct timebase *timebase);

/* False for ticks from before the session or from the future. */
bool timebase_find(struct timebase *timebase, uint64_t ticks, struct time_piece *piece);

/* The present, on the trace's clock. Calling it now and then keeps the pieces short. */
uint64_t timebase_now(struct timebase *timebase);

/* A length of time, at the present rate. */
uint64_t timebase_scale(struct timebase *timebase, uint64_t ticks);

uint64_t clock_ns(clockid_t clock);

#endif

/* Converts ticks to CLOCK_MONOTONIC nanoseconds.
 *
 * The conversion is a continuous, piecewise linear function. Each piece is fixed ahead of the
 * events, with a slope that steers it towards the real clock. All threads share it, so times keep
 * their order across threads, and it follows NTP's adjustments over a long run. Safe on any
 * thread. */
#ifndef MANAGER_UTIL_TIMEBASE_H
#define MANAGER_UTIL_TIMEBASE_H

#include <stdbool.h>
#include <stdint.h>

#include "protocol/settings.h"
#include "protocol/ticks.h"

struct timebase;

enum { TIME_SLOPE_BITS = 32 };

/* One linear piece, for ticks from `first` up to `first + span`. */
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

/* The time at `ticks` after the piece's start. It needs only a 64-bit multiplication. */
static inline uint64_t time_piece_at(const struct time_piece *piece, uint64_t ticks)
{
    return piece->first_ns + (ticks * piece->slope >> TIME_SLOPE_BITS);
}

struct timebase *timebase_new(enum clock_choice choice);
void timebase_free(struct timebase *timebase);

enum tick_source timebase_source(const struct timebase *timebase);
uint64_t timebase_ticks_now(const struct timebase *timebase);

/* Gives the piece that holds `ticks`. Returns false for ticks from before the session or from the
 * future. */
bool timebase_find(struct timebase *timebase, uint64_t ticks, struct time_piece *piece);

/* The present, on the trace's clock. Calling it now and then keeps the pieces short. */
uint64_t timebase_now(struct timebase *timebase);

/* Converts a duration, at the present rate. */
uint64_t timebase_scale(struct timebase *timebase, uint64_t ticks);

uint64_t clock_ns(clockid_t clock);

#endif

/* A period is the time from one start of a session to the next stop; they are numbered in turn.
 *
 * A thread that sleeps through a stop writes nothing about it, and a ring may be decoded many stops
 * later. So each context names its period, and the decoder looks up here when that began and ended.
 * Changed by the main thread, read by any. */
#ifndef MANAGER_PERIODS_H
#define MANAGER_PERIODS_H

#include <stdatomic.h>
#include <stdint.h>

enum { REMEMBERED_PERIODS = 4096 };

#define PERIOD_GOES_ON UINT64_MAX

struct periods {
    /* A program may outlive its session and join the next, with answers that it has kept by their
     * period's number. So named sessions do not all count from the same origin. */
    uint32_t origin;
    _Atomic uint32_t latest; /* the origin, before the first */
    struct period {
        _Atomic uint64_t start, stop; /* on the trace's clock */
        _Atomic uint64_t min_duration_ns;
    } recent[REMEMBERED_PERIODS];
};

static inline uint32_t periods_begin(struct periods *periods, uint64_t time,
                                     uint64_t min_duration_ns)
{
    struct period *period = &periods->recent[(periods->latest + 1) % REMEMBERED_PERIODS];

    period->start = time;
    period->stop = PERIOD_GOES_ON;
    period->min_duration_ns = min_duration_ns;
    return ++periods->latest;
}

static inline void periods_end(struct periods *periods, uint64_t time)
{
    periods->recent[periods->latest % REMEMBERED_PERIODS].stop = time;
}

/* Both of its times are 0 if it is forgotten, or never was. */
static inline const struct period *periods_find(const struct periods *periods, uint32_t number)
{
    static const struct period UNKNOWN;

    return periods->latest - number < REMEMBERED_PERIODS
               ? &periods->recent[number % REMEMBERED_PERIODS]
               : &UNKNOWN;
}

/* That of the latest stands in for a period that is not known. */
static inline uint64_t periods_min_duration(const struct periods *periods, uint32_t number)
{
    const struct period *period = periods_find(periods, number);

    return (period->start ? period : periods_find(periods, periods->latest))->min_duration_ns;
}

#endif

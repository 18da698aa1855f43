/* A recording interval is the time from one start of a session to the next stop. Intervals are
 * numbered in order.
 *
 * A thread that sleeps through a stop writes nothing about it, and a ring may be decoded many stops
 * later. So each context event names its interval, and the decoder looks up here when that began
 * and ended. The main thread changes them, and any thread may read them. */
#ifndef MANAGER_UTIL_INTERVALS_H
#define MANAGER_UTIL_INTERVALS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { REMEMBERED_INTERVALS = 4096 };

#define INTERVAL_GOES_ON UINT64_MAX

struct intervals {
    /* A program may outlive its session and join the next one, with answers that it has cached by
     * interval number. So each named session counts from a different origin. */
    uint32_t origin;
    _Atomic uint32_t latest; /* equal to the origin until the first interval begins */
    struct recording_interval {
        _Atomic uint64_t start, stop; /* on the trace's clock */
        _Atomic uint64_t min_duration_ns;
    } recent[REMEMBERED_INTERVALS];
};

static inline uint32_t intervals_begin(struct intervals *intervals, uint64_t time,
                                       uint64_t min_duration_ns)
{
    struct recording_interval *interval =
        &intervals->recent[(intervals->latest + 1) % REMEMBERED_INTERVALS];

    interval->start = time;
    interval->stop = INTERVAL_GOES_ON;
    interval->min_duration_ns = min_duration_ns;
    /* Publishes the entry. Pairs with the load of `latest` in intervals_find. */
    return ++intervals->latest;
}

static inline void intervals_end(struct intervals *intervals, uint64_t time)
{
    intervals->recent[intervals->latest % REMEMBERED_INTERVALS].stop = time;
}

/* For an interval that never was, or is too old to be remembered, both times are 0. */
static inline const struct recording_interval *intervals_find(const struct intervals *intervals,
                                                              uint32_t number)
{
    static const struct recording_interval UNKNOWN;

    return intervals->latest - number < REMEMBERED_INTERVALS
               ? &intervals->recent[number % REMEMBERED_INTERVALS]
               : &UNKNOWN;
}

/* If the latest interval is newer than `*number` and had begun by `time`, this makes it `*number`,
 * gives its start and returns true. */
static inline bool intervals_catch_up(const struct intervals *intervals, uint32_t *number,
                                      uint64_t time, uint64_t *start)
{
    const uint32_t latest = intervals->latest;

    if (*number == latest)
        return false;
    *start = intervals_find(intervals, latest)->start;
    if (time < *start)
        return false;
    *number = latest;
    return true;
}

/* An interval that is not known gets the value of the latest one. */
static inline uint64_t intervals_min_duration(const struct intervals *intervals, uint32_t number)
{
    const struct recording_interval *interval = intervals_find(intervals, number);

    return (interval->start ? interval : intervals_find(intervals, intervals->latest))
        ->min_duration_ns;
}

#endif

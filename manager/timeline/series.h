/* The values of a counter through time, in bounded memory. Time is cut into equal spans, which
 * double whenever there are too many; each keeps its least, its greatest and its last value. */
#ifndef MANAGER_TIMELINE_SERIES_H
#define MANAGER_TIMELINE_SERIES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "support/extremes.h"

struct series_span {
    struct extremes extremes;
    struct counter_point last;
};

struct series {
    struct series_span open; /* the latest, once `open_until` is above 0 */
    uint64_t open_until;
    unsigned span_bits;
    GArray *closed;
    size_t max_spans;
};

void series_init(struct series *series, size_t max_spans);
void series_clear(struct series *series);

/* Widens the spans until fewer than `count`, at least 2, are closed. */
void series_thin(struct series *series, size_t count);

/* The slow path of series_add. */
void series_start_span(struct series *series, struct counter_point point);

/* A time earlier than the last is taken as the last. */
static inline void series_add(struct series *series, uint64_t time, uint64_t value)
{
    struct series_span *span = &series->open;
    const struct counter_point point = {MAX(time, span->last.time), value};

    if (G_UNLIKELY(time >= series->open_until)) {
        series_start_span(series, point);
        return;
    }
    extremes_add(&span->extremes, point);
    span->last = point;
}

/* Returns a new array of struct counter_point, in order, with none that repeats the value before
 * it. */
GArray *series_points(const struct series *series);

#endif

#include "manager/timeline/series.h"

void series_init(struct series *series, size_t most_spans)
{
    *series = (struct series){
        .closed = g_array_new(false, false, sizeof(struct span)),
        .most_spans = MAX(most_spans, 4),
    };
}

void series_clear(struct series *series)
{
    g_clear_pointer(&series->closed, g_array_unref);
}

static void join(struct span *span, const struct span *later)
{
    if (later->least.value < span->least.value)
        span->least = later->least;
    if (later->greatest.value > span->greatest.value)
        span->greatest = later->greatest;
    span->last = later->last;
}

static void double_spans(struct series *series)
{
    struct span *spans = &g_array_index(series->closed, struct span, 0);
    const unsigned bits = ++series->span_bits;
    guint last = 0;

    for (guint next = 1; next < series->closed->len; next++) {
        if (spans[next].last.time >> bits == spans[last].last.time >> bits)
            join(&spans[last], &spans[next]);
        else
            spans[++last] = spans[next];
    }
    g_array_set_size(series->closed, last + 1);
}

void series_thin(struct series *series, size_t count)
{
    while (series->closed->len >= count)
        double_spans(series);
}

void series_start_span(struct series *series, struct point point)
{
    if (series->open_until > 0)
        g_array_append_val(series->closed, series->open);
    series_thin(series, series->most_spans);
    series->open = (struct span){point, point, point};
    series->open_until = ((point.time >> series->span_bits) + 1) << series->span_bits;
}

/* Two values at one moment would be shown in either order. */
static void add_point(GArray *points, struct point point)
{
    if (points->len > 0) {
        const struct point *last = &g_array_index(points, struct point, points->len - 1);
        if (last->value == point.value)
            return;
        point.time = MAX(point.time, last->time + 1);
    }
    g_array_append_val(points, point);
}

static void add_span(GArray *points, const struct span *span)
{
    const bool rises = span->least.time <= span->greatest.time;

    add_point(points, rises ? span->least : span->greatest);
    add_point(points, rises ? span->greatest : span->least);
    add_point(points, span->last);
}

GArray *series_points(const struct series *series)
{
    GArray *points = g_array_new(false, false, sizeof(struct point));

    for (guint i = 0; i < series->closed->len; i++)
        add_span(points, &g_array_index(series->closed, struct span, i));
    if (series->open_until > 0)
        add_span(points, &series->open);
    return points;
}

#include "manager/timeline/series.h"

void series_init(struct series *series, size_t max_spans)
{
    *series = (struct series){
        .closed = g_array_new(false, false, sizeof(struct series_span)),
        .max_spans = MAX(max_spans, 4),
    };
}

void series_clear(struct series *series)
{
    g_clear_pointer(&series->closed, g_array_unref);
}

static void join(struct series_span *span, const struct series_span *later)
{
    extremes_add(&span->extremes, later->extremes.least);
    extremes_add(&span->extremes, later->extremes.greatest);
    span->last = later->last;
}

static void double_spans(struct series *series)
{
    struct series_span *spans = &g_array_index(series->closed, struct series_span, 0);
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

void series_start_span(struct series *series, struct counter_point point)
{
    if (series->open_until > 0)
        g_array_append_val(series->closed, series->open);
    series_thin(series, series->max_spans);
    series->open = (struct series_span){{point, point}, point};
    series->open_until = ((point.time >> series->span_bits) + 1) << series->span_bits;
}

/* Two values at one moment would be shown in either order. */
static void add_point(GArray *points, struct counter_point point)
{
    if (points->len > 0) {
        const struct counter_point *last =
            &g_array_index(points, struct counter_point, points->len - 1);
        if (last->value == point.value)
            return;
        point.time = MAX(point.time, last->time + 1);
    }
    g_array_append_val(points, point);
}

static void add_span(GArray *points, const struct series_span *span)
{
    const struct counter_point least = span->extremes.least, greatest = span->extremes.greatest;
    const bool rises = least.time <= greatest.time;

    add_point(points, rises ? least : greatest);
    add_point(points, rises ? greatest : least);
    add_point(points, span->last);
}

GArray *series_points(const struct series *series)
{
    GArray *points = g_array_new(false, false, sizeof(struct counter_point));

    for (guint i = 0; i < series->closed->len; i++)
        add_span(points, &g_array_index(series->closed, struct series_span, i));
    if (series->open_until > 0)
        add_span(points, &series->open);
    return points;
}

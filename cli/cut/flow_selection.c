#include "cli/cut/flow_selection.h"

#include "analysis/slices/event_stub.h"
#include "base/hash.h"

#define UNBOUND UINT64_MAX

struct flow_event {
    struct span moment;
    uint64_t id, offset;
    uint64_t innermost; /* the length of the shortest slice around it */
    uint32_t cost;      /* in events: itself, and the slices that stay only for it */
    uint8_t type;       /* enum fxt_event_type */
    bool is_excluded;
};

/* The events of one flow, which are consecutive once they are sorted by id. */
struct whole_flow {
    unsigned first, count;
    uint64_t weight, cost;
};

static struct flow_event *point_at(const struct flow_selection *flows, unsigned index)
{
    return &g_array_index(flows->points.items, struct flow_event, index);
}

struct flow_selection flow_selection_new(void)
{
    return (struct flow_selection){spans_new(sizeof(struct flow_event)),
                                   spans_new(sizeof(struct span)), 0, g_hash_table_new(NULL, NULL)};
}

void flow_selection_clear(struct flow_selection *flows)
{
    spans_clear(&flows->points);
    spans_clear(&flows->times);
    g_hash_table_destroy(flows->kept);
}

typedef bool point_test(const struct flow_selection *flows, const struct flow_event *point,
                        void *context);

static void retain(struct flow_selection *flows, point_test *test, void *context)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < flows->points.items->len; i++)
        if (test(flows, point_at(flows, i), context))
            *point_at(flows, kept++) = *point_at(flows, i);
    g_array_set_size(flows->points.items, kept);
}

static bool is_considered(const struct flow_selection *flows, const struct flow_event *point,
                          void *unused G_GNUC_UNUSED)
{
    return hash_32(point->id) < UINT64_C(1) << 32 >> flows->halvings;
}

void flow_selection_note(struct flow_selection *flows, const struct fxt_record *record,
                         uint64_t offset)
{
    struct flow_event point = {{record->thread, record->time, record->time},
                               record->event.id,
                               offset,
                               UNBOUND,
                               1,
                               (uint8_t)record->event.type,
                               false};
    if (is_considered(flows, &point, NULL))
        g_array_append_val(flows->points.items, point);
    while (flows->points.items->len > MAX_FLOW_EVENTS) {
        flows->halvings++;
        retain(flows, is_considered, NULL);
    }
}

/* The end events that are clipped to `to` could come before a flow event there. */
static bool is_selected(struct selection *selection, struct span moment)
{
    return moment.start < selection->to && selection_has_thread(selection, moment.thread) &&
           selection_clip(selection, &moment, true);
}

bool flow_selection_restrict(struct flow_selection *flows, struct selection *selection)
{
    spans_sort(&flows->points);
    for (unsigned i = 0; i < flows->points.items->len; i++) {
        struct flow_event *point = point_at(flows, i);
        struct span time = {.start = point->moment.start, .end = point->moment.end};
        point->is_excluded = !is_selected(selection, point->moment);
        if (!point->is_excluded)
            g_array_append_val(flows->times.items, time);
    }
    spans_sort(&flows->times);
    return flows->times.items->len > 0;
}

bool flow_selection_overlaps(struct flow_selection *flows, uint64_t earliest, uint64_t latest)
{
    return spans_touch(&flows->times, &(struct span){.start = earliest, .end = latest});
}

void flow_selection_bind(struct flow_selection *flows, const struct span *slice, bool costs)
{
    struct flow_event *point =
        (struct flow_event *)spans_find(&flows->points, slice->thread, slice->start);
    const struct flow_event *end = point_at(flows, flows->points.items->len);
    for (; point && point < end && span_holds(slice, &point->moment); point++) {
        point->innermost = MIN(point->innermost, MIN(span_length(slice), UNBOUND - 1));
        point->cost += costs;
    }
}

static void exclude_at(struct flow_selection *flows, struct fxt_thread thread, uint64_t time)
{
    struct flow_event *point = (struct flow_event *)spans_find(&flows->points, thread, time);
    const struct flow_event *end = point_at(flows, flows->points.items->len);
    for (; point && point < end && span_holds(&(struct span){thread, time, time}, &point->moment);
         point++)
        point->is_excluded = true;
}

void flow_selection_exclude_ends(struct flow_selection *flows, const struct span *slice)
{
    exclude_at(flows, slice->thread, slice->start);
    exclude_at(flows, slice->thread, slice->end);
}

static int by_id(const void *left, const void *right)
{
    const struct flow_event *a = left, *b = right;
    if (a->id != b->id)
        return COMPARE(a->id, b->id);
    return a->moment.start != b->moment.start ? COMPARE(a->moment.start, b->moment.start)
                                              : COMPARE(a->offset, b->offset);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct whole_flow *a = left, *b = right;
    return COMPARE(b->weight, a->weight);
}

/* Returns the flows that have a beginning, an end, and a slice around each event. */
static GArray *whole_flows(struct flow_selection *flows)
{
    GArray *whole = g_array_new(FALSE, FALSE, sizeof(struct whole_flow));
    struct whole_flow flow = {0};
    g_array_sort(flows->points.items, by_id);
    for (unsigned i = 0; i < flows->points.items->len; i++) {
        const struct flow_event *point = point_at(flows, i);
        if (point->type == FXT_EVENT_FLOW_BEGIN)
            flow = (struct whole_flow){.first = i};
        else if (flow.count == 0 || point->id != point_at(flows, flow.first)->id)
            continue;
        flow.count++;
        flow.cost += point->cost;
        flow.weight = point->is_excluded ? UNBOUND : MAX(flow.weight, point->innermost);
        if (point->type != FXT_EVENT_FLOW_END)
            continue;
        if (flow.weight != UNBOUND)
            g_array_append_val(whole, flow);
        flow.count = 0;
    }
    return whole;
}

static bool is_kept(const struct flow_selection *flows, const struct flow_event *point,
                    void *unused G_GNUC_UNUSED)
{
    return flow_selection_keeps_event(flows, point->offset);
}

uint64_t flow_selection_choose(struct flow_selection *flows, uint64_t quota)
{
    g_autoptr(GArray) whole = whole_flows(flows);
    uint64_t cost = 0;
    g_array_sort(whole, heaviest_first);
    for (unsigned i = 0; i < whole->len; i++) {
        const struct whole_flow *flow = &g_array_index(whole, struct whole_flow, i);
        if (flow->cost > quota - cost)
            continue;
        cost += flow->cost;
        for (unsigned j = flow->first; j < flow->first + flow->count; j++)
            g_hash_table_add(flows->kept, GSIZE_TO_POINTER(point_at(flows, j)->offset));
    }
    retain(flows, is_kept, NULL);
    spans_sort(&flows->points);
    return cost;
}

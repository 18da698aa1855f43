#include "manager/heap/heap_timeline.h"

#include "manager/calls/stack_export.h"
#include "manager/heap/allocation_stacks.h"
#include "manager/state/coverage.h"
#include "protocol/categories.h"

enum {
    BUDGET_PER_SPAN = 800, /* three points a span, two counters a process, and room for a few */
    MAX_SPANS = 1 << 18,
    MAX_LEAKED_OBJECTS = 10000, /* of one process; the profile has them all */
};

/* When the counters' share runs out, the smallest changes are dropped first, and these two points
 * last. */
#define WEIGHT_OF_PEAK (UINT64_MAX - 1)
#define WEIGHT_OF_END (UINT64_MAX - 2)

void heap_timeline_clear(struct heap_timeline *timeline)
{
    g_clear_pointer(&timeline->track, track_unref);
}

size_t heap_counter_spans(const struct recording *recording)
{
    return MIN(recording_budget(recording) / BUDGET_PER_SPAN, MAX_SPANS);
}

/* These belong to the process, so they go on a track that has no calls and names no thread. */
static struct timeline_event *new_event(struct heap_timeline *timeline,
                                        const struct fxt_record *record)
{
    if (!timeline->track) {
        timeline->track = track_new(timeline->process, timeline->process->pid);
        timeline->track->introduced = true;
    }
    return timeline_event_new(timeline->track, record);
}

static struct fxt_argument bytes_argument(uint64_t bytes)
{
    return (struct fxt_argument){FXT_ARGUMENT_UINT64, fxt_string("bytes"), .unsigned_value = bytes};
}

static const char *origin_name(struct symbol_registry *symbols, const struct stack *stack)
{
    g_autofree char *name = stack_describe(symbols, allocating_caller(symbols, stack));

    return g_intern_string(name);
}

static void keep_object(struct heap_timeline *timeline, uint64_t address, uint64_t size,
                        const struct stack *stack, bool is_leaked)
{
    if (!quotas_admit(recording_quotas(timeline->recording), QUOTA_BLOCKS, size))
        return;
    const struct fxt_argument arguments[] = {
        bytes_argument(size),
        {FXT_ARGUMENT_BOOL, fxt_string("live_at_exit"), .unsigned_value = 1},
    };
    const struct fxt_record record = {
        .kind = FXT_USERSPACE_OBJECT,
        .name = fxt_string(origin_name(recording_symbols(timeline->recording), stack)),
        .arguments = arguments,
        .argument_count = is_leaked ? 2 : 1,
        .pointer = address,
    };
    recording_keep_event(timeline->recording, QUOTA_BLOCKS, new_event(timeline, &record), size);
}

void heap_timeline_add_large_block(struct heap_timeline *timeline, uint64_t address, uint64_t size,
                                   const struct stack *stack)
{
    keep_object(timeline, address, size, stack, false);
}

struct leaks {
    const struct heap *heap;
    GArray *largest; /* of struct block */
    uint64_t least_size;
};

static int larger_first(const void *left, const void *right)
{
    const struct block *a = left, *b = right;

    return (a->size < b->size) - (a->size > b->size);
}

static void drop_smallest(struct leaks *leaks)
{
    if (leaks->largest->len <= MAX_LEAKED_OBJECTS)
        return;
    g_array_sort(leaks->largest, larger_first);
    leaks->least_size = g_array_index(leaks->largest, struct block, MAX_LEAKED_OBJECTS).size + 1;
    g_array_set_size(leaks->largest, MAX_LEAKED_OBJECTS);
}

static void consider_leak(void *context, const struct block *block)
{
    struct leaks *leaks = context;

    if (block->size < leaks->least_size || block->site->heap != leaks->heap ||
        block->site->is_kept_by_runtime)
        return;
    g_array_append_vals(leaks->largest, block, 1);
    if (leaks->largest->len == 2 * MAX_LEAKED_OBJECTS)
        drop_smallest(leaks);
}

void heap_timeline_add_leaks(struct heap_timeline *timeline, struct heap *heap)
{
    g_autoptr(GArray) largest = g_array_new(false, false, sizeof(struct block));
    struct leaks leaks = {heap, largest};

    block_table_visit(&heap->blocks, consider_leak, &leaks);
    drop_smallest(&leaks);
    for (guint i = 0; i < largest->len; i++) {
        const struct block *block = &g_array_index(largest, struct block, i);
        keep_object(timeline, block->address, block->size, block->site->stack, true);
    }
}

static struct timeline_event *new_counter_event(struct heap_timeline *timeline, const char *name,
                                                struct counter_point point)
{
    const struct fxt_argument bytes = bytes_argument(point.value);

    return new_event(timeline, &(struct fxt_record){
                                   .kind = FXT_EVENT,
                                   .time = point.time,
                                   .category = fxt_string(CATEGORY_NAMES[CATEGORY_HEAP]),
                                   .name = fxt_string(name),
                                   .arguments = &bytes,
                                   .argument_count = 1,
                                   .event = {.type = FXT_EVENT_COUNTER},
                               });
}

static void keep_by_weight(struct heap_timeline *timeline, const char *name,
                           const struct counter_point *points, guint count)
{
    struct recording *recording = timeline->recording;
    guint peak = 0;

    for (guint i = 0; i < count; i++)
        peak = points[i].value > points[peak].value ? i : peak;
    for (guint i = 0; i < count; i++) {
        const uint64_t value = points[i].value, before = i > 0 ? points[i - 1].value : 0;
        const uint64_t weight = i == peak        ? WEIGHT_OF_PEAK
                                : i + 1 == count ? WEIGHT_OF_END
                                                 : MAX(value, before) - MIN(value, before);
        if (points[i].time >= coverage_start(recording) &&
            quotas_admit(recording_quotas(recording), QUOTA_MEMORY, weight))
            recording_keep_event(recording, QUOTA_MEMORY,
                                 new_counter_event(timeline, name, points[i]), weight);
    }
}

void heap_timeline_add_counter(struct heap_timeline *timeline, const char *name,
                               const struct series *series)
{
    g_autoptr(GArray) array = series_points(series);
    const struct counter_point *points = (const struct counter_point *)array->data;

    if (!recording_live(timeline->recording)) {
        keep_by_weight(timeline, name, points, array->len);
        return;
    }
    /* The program is waiting to exit, and making an event for each point would take half a
     * second. */
    struct timeline_event *model = new_counter_event(timeline, name, (struct counter_point){0});
    live_archive_add_points(recording_live(timeline->recording), model, points, array->len);
    timeline_event_unref(model);
}

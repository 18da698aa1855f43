/* The output side of an event sorter: turns sorted items into events. Each slice's entry is emitted
 * at once, and its exit is kept until its time comes. An exit is kept on a stack if the slice nests
 * in the one on top, as it does within one thread, and otherwise in a heap. */
#include "formats/events/loss.h"
#include "formats/export/event_sorter.h"
#include "formats/util/packed_record.h"
#include "formats/util/timed_item.h"

struct pending_slice {
    uint64_t end, start;
    uint64_t serial;
    struct export_track *track;
    const struct named_function *function; /* NULL unless it is a call */
    struct fxt_record *record;             /* NULL for a call */
};

struct slice_array {
    struct pending_slice *items;
    size_t count, capacity;
};

struct replay {
    struct event_sorter *sorter;
    enum sched_dialect dialect;
    sorted_event_handler *handler;
    void *context;
    GError **error;
    bool failed;

    struct slice_array stack, heap;
    uint64_t serial;
    struct flat_event flat;
};

static bool ends_first(const struct pending_slice *a, const struct pending_slice *b)
{
    return a->end != b->end ? a->end < b->end : a->serial > b->serial;
}

static struct pending_slice *add_room(struct slice_array *slices)
{
    if (slices->count == slices->capacity) {
        slices->capacity = 2 * slices->count + 64;
        slices->items = g_renew(struct pending_slice, slices->items, slices->capacity);
    }
    return &slices->items[slices->count++];
}

/* Returns the place, on the stack or in the heap, for a new slice that ends at `end`. */
static struct pending_slice *place_for(struct replay *replay, uint64_t end)
{
    struct slice_array *stack = &replay->stack, *heap = &replay->heap;

    if (stack->count == 0 || end <= stack->items[stack->count - 1].end)
        return add_room(stack);

    size_t at = heap->count;
    for (add_room(heap); at > 0 && end <= heap->items[(at - 1) / 2].end; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    return &heap->items[at];
}

static void heap_pop(struct slice_array *slices)
{
    struct pending_slice *heap = slices->items;
    size_t size = --slices->count, at = 0;

    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        if (child + 1 < size && ends_first(&heap[child + 1], &heap[child]))
            child++;
        if (ends_first(&heap[size], &heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[size];
}

static void emit(struct replay *replay, const struct sorted_event *event)
{
    replay->failed = replay->failed || !replay->handler(replay->context, event, replay->error);
}

static struct sorted_event other_event(struct replay *replay, const struct export_track *track,
                                       uint64_t time)
{
    return (struct sorted_event){.kind = SORTED_OTHER,
                                 .time = time,
                                 .track = track,
                                 .flat = &replay->flat,
                                 .tid = track->thread.tid};
}

static void emit_event(struct replay *replay, const struct export_track *track, uint64_t time)
{
    struct sorted_event event = other_event(replay, track, time);

    emit(replay, &event);
}

static void emit_record(struct replay *replay, const struct export_track *track,
                        const struct fxt_record *record)
{
    struct sorted_event event = other_event(replay, track, record->time);

    if (record->kind == FXT_EVENT) {
        flat_event_from_record(&replay->flat, record);
        event.lost = events_lost(record);
    } else if (record->kind == FXT_LOG) {
        flat_event_start(&replay->flat, FLAT_SYSTEM, FLAT_LOG);
        flat_event_add_text(&replay->flat, "message", record->message);
    } else {
        event.tid =
            sched_event_flatten(record, &replay->sorter->names, replay->dialect, &replay->flat);
    }
    emit(replay, &event);
}

static void emit_call(struct replay *replay, enum sorted_event_kind kind,
                      const struct pending_slice *call)
{
    struct export_track *track = call->track;

    emit(replay,
         &(struct sorted_event){.kind = kind,
                                .time = kind == SORTED_ENTER ? call->start : call->end,
                                .track = track,
                                .function = call->function,
                                .start = call->start,
                                .depth = kind == SORTED_ENTER ? track->depth++ : --track->depth,
                                .tid = track->thread.tid});
}

static void emit_arguments(struct replay *replay, const struct export_track *track,
                           const struct fxt_record *record, unsigned first)
{
    flat_event_start(&replay->flat, FLAT_SYSTEM, FLAT_ARGUMENTS);
    for (unsigned i = first; i < record->argument_count; i++)
        flat_event_add(&replay->flat, record->arguments[i]);
    if (replay->flat.count > 0)
        emit_event(replay, track, record->time);
}

static void emit_thread_info(struct replay *replay, const struct export_track *track, uint64_t time)
{
    const struct task_names *names = &replay->sorter->names;
    struct flat_event *flat = &replay->flat;

    flat_event_start(flat, FLAT_SYSTEM, FLAT_THREAD);
    flat_event_add_number(flat, "pid", FXT_ARGUMENT_UINT32, (uint32_t)track->thread.pid);
    flat_event_add_text(flat, "process", fxt_string(task_names_process(names, track->thread.pid)));
    flat_event_add_text(flat, "name", fxt_string(task_names_thread(names, track->thread.tid)));
    emit_event(replay, track, time);
}

/* `end_event` is NULL for a complete event. */
static void close_slice(struct replay *replay, const struct pending_slice *slice,
                        const struct fxt_record *end_event)
{
    if (!slice->record) {
        if (end_event)
            emit_arguments(replay, slice->track, end_event, 0);
        emit_call(replay, SORTED_EXIT, slice);
        return;
    }
    slice->record->time = slice->end;
    slice->record->event.type = FXT_EVENT_END;
    slice->record->arguments = end_event ? end_event->arguments : NULL;
    slice->record->argument_count = end_event ? end_event->argument_count : 0;
    emit_record(replay, slice->track, slice->record);
    g_free(slice->record);
}

static void close_until(struct replay *replay, uint64_t time)
{
    struct slice_array *stack = &replay->stack, *heap = &replay->heap;

    while (stack->count + heap->count > 0) {
        bool from_stack =
            heap->count == 0 ||
            (stack->count > 0 && ends_first(&stack->items[stack->count - 1], heap->items));
        const struct pending_slice *next =
            from_stack ? &stack->items[stack->count - 1] : heap->items;

        if (next->end > time)
            return;
        close_slice(replay, next, NULL);
        if (from_stack)
            stack->count--;
        else
            heap_pop(heap);
    }
}

static struct pending_slice *place_unmatched(struct export_track *track)
{
    if (!track->unmatched)
        track->unmatched = g_array_new(false, false, sizeof(struct pending_slice));
    g_array_set_size(track->unmatched, track->unmatched->len + 1);
    return &g_array_index(track->unmatched, struct pending_slice, track->unmatched->len - 1);
}

/* `record` is NULL for a plain call. */
static void open_slice(struct replay *replay, struct export_track *track,
                       const struct timed_item *item, const struct fxt_record *record)
{
    bool is_complete = !record || record->event.type == FXT_EVENT_COMPLETE;
    struct pending_slice *slice =
        is_complete ? place_for(replay, item->end) : place_unmatched(track);

    *slice = (struct pending_slice){item->end, item->time, replay->serial++, track, NULL, NULL};
    if (record && item->tag < TAG_CALL) {
        slice->record = packed_record_copy(record);
        emit_record(replay, track, record);
        return;
    }
    slice->function = replay->sorter->functions->all->pdata[item->tag - TAG_CALL];
    emit_call(replay, SORTED_ENTER, slice);
    if (record)
        emit_arguments(replay, track, record, slice->function->source.length > 0);
}

static void replay_record(struct replay *replay, struct export_track *track,
                          struct timed_item *item)
{
    const struct fxt_record *record = packed_record_open(item + 1);
    enum fxt_event_type type = record->kind == FXT_EVENT ? record->event.type : FXT_EVENT_INSTANT;
    GArray *unmatched = track->unmatched;

    if (type == FXT_EVENT_BEGIN || type == FXT_EVENT_COMPLETE) {
        open_slice(replay, track, item, record);
    } else if (type == FXT_EVENT_END && unmatched && unmatched->len > 0) {
        struct pending_slice *slice =
            &g_array_index(unmatched, struct pending_slice, unmatched->len - 1);

        slice->end = record->time;
        close_slice(replay, slice, record);
        g_array_set_size(unmatched, unmatched->len - 1);
    } else {
        emit_record(replay, track, record);
    }
}

static void free_unmatched(void *pointer, void *unused)
{
    struct export_track *track = pointer;

    (void)unused;
    for (guint i = 0; track->unmatched && i < track->unmatched->len; i++)
        g_free(g_array_index(track->unmatched, struct pending_slice, i).record);
    g_clear_pointer(&track->unmatched, g_array_unref);
}

bool event_sorter_replay(struct event_sorter *sorter, enum sched_dialect dialect,
                         sorted_event_handler *handler, void *context, GError **error)
{
    GError *failure = NULL;
    struct replay replay = {.sorter = sorter,
                            .dialect = dialect,
                            .handler = handler,
                            .context = context,
                            .error = &failure};
    uint64_t previous = 0;

    for (struct timed_item *item; !failure && (item = disk_sort_next(sorter->items, &failure));) {
        struct export_track *track = sorter->tracks->pdata[item->track];
        bool track_ended = sorter->order == EVENTS_BY_TRACK && item->track != previous;

        close_until(&replay, track_ended ? UINT64_MAX : item->time);
        previous = item->track;
        if (item->size > 0)
            replay_record(&replay, track, item);
        else if (item->tag >= TAG_CALL)
            open_slice(&replay, track, item, NULL);
        else
            emit_thread_info(&replay, track, item->time);
    }
    replay.failed = failure != NULL;
    close_until(&replay, UINT64_MAX);
    g_ptr_array_foreach(sorter->tracks, free_unmatched, NULL);
    g_free(replay.stack.items);
    g_free(replay.heap.items);
    if (failure)
        g_propagate_error(error, failure);
    return !replay.failed;
}

/* The output side of an event sorter: turns sorted items into events. Each slice's entry is emitted
 * at once, and its exit is kept until its time comes. An exit is kept on a stack if the slice nests
 * in the one on top, as it does within one thread, and otherwise in a heap.
 *
 * When its time has come, the exit moves to its track. There it waits for the events of that same
 * time that are still inside the slice. */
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
    struct tie_group group;
    GPtrArray *ending_tracks; /* those with slices in `ending`, perhaps more than once */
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
    } else {
        flat_event_start(&replay->flat, FLAT_SYSTEM, FLAT_LOG);
        flat_event_add_text(&replay->flat, "message", record->message);
    }
    emit(replay, &event);
}

static void emit_scheduling(struct replay *replay, const struct export_track *track,
                            const struct fxt_record *record, uint64_t order)
{
    struct sorted_event event = other_event(replay, track, record->time);

    event.tid = sched_event_flatten(record, &replay->sorter->names, replay->dialect, &replay->flat);
    if (order > 0) {
        struct flat_event tie;

        flat_event_start(&tie, SCHED_SYSTEM, SCHED_TIE);
        flat_event_add_number(&tie, SCHED_TIE_ORDER, FXT_ARGUMENT_UINT64, order);
        emit(replay, &(struct sorted_event){.kind = SORTED_OTHER,
                                            .time = event.time,
                                            .track = track,
                                            .flat = &tie,
                                            .tid = is_switch(record) ? 0 : event.tid});
    }
    emit(replay, &event);
}

static void emit_flow(struct replay *replay, const struct export_track *track,
                      const struct fxt_record *record, uint64_t order)
{
    flat_event_from_record(&replay->flat, record);
    flat_event_add_flow_place(&replay->flat, (struct flow_place){order, track->after_end});
    emit_event(replay, track, record->time);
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

static struct pending_slice *last_of(GArray *slices)
{
    return slices && slices->len > 0 ? &g_array_index(slices, struct pending_slice, slices->len - 1)
                                     : NULL;
}

static struct pending_slice *add_to(GArray **slices)
{
    if (!*slices)
        *slices = g_array_new(false, false, sizeof(struct pending_slice));
    g_array_set_size(*slices, (*slices)->len + 1);
    return last_of(*slices);
}

static struct pending_slice *place_ending(struct replay *replay, struct export_track *track)
{
    if (!last_of(track->ending))
        g_ptr_array_add(replay->ending_tracks, track);
    return add_to(&track->ending);
}

static void reverse(GArray *slices)
{
    for (struct pending_slice *low = (void *)slices->data, *high = last_of(slices); low < high;
         low++, high--) {
        const struct pending_slice outer = *high;

        *high = *low;
        *low = outer;
    }
}

/* Closes the slices that end before `time`, and moves those that end at it to their tracks. */
static void advance_to(struct replay *replay, uint64_t time)
{
    struct slice_array *stack = &replay->stack, *heap = &replay->heap;

    while (stack->count + heap->count > 0) {
        bool from_stack =
            heap->count == 0 ||
            (stack->count > 0 && ends_first(&stack->items[stack->count - 1], heap->items));
        const struct pending_slice *next =
            from_stack ? &stack->items[stack->count - 1] : heap->items;

        if (next->end > time)
            break;
        if (next->end < time)
            close_slice(replay, next, NULL);
        else
            *place_ending(replay, next->track) = *next;
        if (from_stack)
            stack->count--;
        else
            heap_pop(heap);
    }
    for (guint i = 0; i < replay->ending_tracks->len; i++)
        reverse(((struct export_track *)replay->ending_tracks->pdata[i])->ending);
}

/* Closes the track's ending slices that are inside `outer`, or all of them if it is NULL. */
static void close_ending(struct replay *replay, const struct export_track *track,
                         const struct pending_slice *outer)
{
    for (const struct pending_slice *slice;
         (slice = last_of(track->ending)) && (!outer || slice->serial > outer->serial);) {
        close_slice(replay, slice, NULL);
        g_array_set_size(track->ending, track->ending->len - 1);
    }
}

static void close_all_ending(struct replay *replay)
{
    if (replay->ending_tracks->len == 0)
        return;
    for (guint i = 0; i < replay->ending_tracks->len; i++)
        close_ending(replay, replay->ending_tracks->pdata[i], NULL);
    g_ptr_array_set_size(replay->ending_tracks, 0);
}

/* `record` is NULL for a plain call. */
static void open_slice(struct replay *replay, struct export_track *track,
                       const struct timed_item *item, const struct fxt_record *record)
{
    bool is_complete = !record || record->event.type == FXT_EVENT_COMPLETE;
    struct pending_slice *slice = !is_complete             ? add_to(&track->unmatched)
                                  : item->end > item->time ? place_for(replay, item->end)
                                                           : place_ending(replay, track);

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

/* Returns FXT_EVENT_INSTANT for whatever is not an event. */
static enum fxt_event_type type_of(const struct timed_item *item)
{
    const struct fxt_record *record = (const void *)(item + 1);

    if (item->size == 0)
        return item->tag >= TAG_CALL ? FXT_EVENT_COMPLETE : FXT_EVENT_INSTANT;
    return record->kind == FXT_EVENT ? record->event.type : FXT_EVENT_INSTANT;
}

static void replay_item(struct replay *replay, struct timed_item *item)
{
    struct export_track *track = replay->sorter->tracks->pdata[item->track];
    const struct fxt_record *record = item->size > 0 ? packed_record_open(item + 1) : NULL;
    struct pending_slice *begun = last_of(track->unmatched);
    const enum fxt_event_type type = type_of(item);

    if (!track->is_described && !track->is_cpu)
        emit_thread_info(replay, track, item->time);
    track->is_described = true;
    if (!record && item->tag == TAG_THREAD)
        return;
    if (type <= FXT_EVENT_COMPLETE && type != FXT_EVENT_COUNTER &&
        (!record || record->kind == FXT_EVENT)) {
        close_ending(replay, track, begun);
        track->after_end = type == FXT_EVENT_END && begun;
    }
    if (!record || type == FXT_EVENT_BEGIN || type == FXT_EVENT_COMPLETE) {
        open_slice(replay, track, item, record);
    } else if (type == FXT_EVENT_END && begun) {
        begun->end = record->time;
        close_slice(replay, begun, record);
        g_array_set_size(track->unmatched, track->unmatched->len - 1);
    } else if (type >= FXT_EVENT_FLOW_BEGIN) {
        emit_flow(replay, track, record, item->end);
    } else if (track->is_cpu) {
        emit_scheduling(replay, track, record, item->end);
    } else {
        emit_record(replay, track, record);
    }
}

static void replay_group(struct replay *replay)
{
    struct tie_group *group = &replay->group;

    if (group->count == 0)
        return;
    tie_group_sort(group);
    advance_to(replay, tie_group_item(group, 0)->time);
    for (size_t i = 0; i < group->count; i++)
        replay_item(replay, tie_group_item(group, i));
    close_all_ending(replay);
    tie_group_empty(group);
}

static void finish_tracks(struct replay *replay)
{
    replay_group(replay);
    advance_to(replay, UINT64_MAX);
    close_all_ending(replay);
}

static void replay_items(struct replay *replay, struct disk_sort *items)
{
    struct tie_group *group = &replay->group;
    struct timed_item previous = {0};

    for (const struct timed_item *item;
         !replay->failed && (item = disk_sort_next(items, replay->error)); previous = *item) {
        struct export_track *track = replay->sorter->tracks->pdata[item->track];

        if (item->track != previous.track && !track->is_interleaved)
            finish_tracks(replay);
        else if (item->time != previous.time || group->used > TIE_GROUP_MAX_BYTES)
            replay_group(replay);
        tie_group_add(group, item, type_of(item), &track->ties);
    }
    replay->failed = *replay->error != NULL;
    finish_tracks(replay);
}

static void free_slices(void *pointer, void *unused)
{
    struct export_track *track = pointer;

    (void)unused;
    for (guint i = 0; track->unmatched && i < track->unmatched->len; i++)
        g_free(g_array_index(track->unmatched, struct pending_slice, i).record);
    g_clear_pointer(&track->unmatched, g_array_unref);
    g_clear_pointer(&track->ending, g_array_unref);
}

bool event_sorter_replay(struct event_sorter *sorter, enum sched_dialect dialect,
                         sorted_event_handler *handler, void *context, GError **error)
{
    GError *failure = NULL;
    struct replay replay = {.sorter = sorter,
                            .dialect = dialect,
                            .handler = handler,
                            .context = context,
                            .error = &failure,
                            .ending_tracks = g_ptr_array_new()};

    replay_items(&replay, sorter->separate);
    replay_items(&replay, sorter->interleaved);
    g_ptr_array_foreach(sorter->tracks, free_slices, NULL);
    g_ptr_array_unref(replay.ending_tracks);
    tie_group_clear(&replay.group);
    g_free(replay.stack.items);
    g_free(replay.heap.items);
    if (failure)
        g_propagate_error(error, failure);
    return !replay.failed;
}

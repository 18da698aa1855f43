/* The second half of a timeline: from sorted items to steps. The items give the entries, and each
 * leaves its exit to wait until that is due: on a stack while it nests in the slice on top, as
 * within one thread, and otherwise in a heap. */
#include "formats/events/loss.h"
#include "formats/export/event_sorter.h"
#include "formats/util/packed_record.h"
#include "formats/util/time_sorter.h"

struct open_slice {
    uint64_t end, start;
    uint64_t serial;
    struct track *track;
    const struct function *function; /* if it is a call */
    struct fxt_record *record;       /* if it is not */
};

struct slices {
    struct open_slice *items;
    size_t count, capacity;
};

struct player {
    struct timeline *timeline;
    enum sched_dialect dialect;
    step_handler *handler;
    void *context;
    GError **error;
    bool failed;

    struct slices stack, heap;
    uint64_t serial;
    struct flat_event event;
};

static bool ends_first(const struct open_slice *a, const struct open_slice *b)
{
    return a->end != b->end ? a->end < b->end : a->serial > b->serial;
}

static struct open_slice *add_room(struct slices *slices)
{
    if (slices->count == slices->capacity) {
        slices->capacity = 2 * slices->count + 64;
        slices->items = g_renew(struct open_slice, slices->items, slices->capacity);
    }
    return &slices->items[slices->count++];
}

/* The place for the latest slice to begin, which ends at `end`. */
static struct open_slice *place_for(struct player *player, uint64_t end)
{
    struct slices *stack = &player->stack, *heap = &player->heap;

    if (stack->count == 0 || end <= stack->items[stack->count - 1].end)
        return add_room(stack);

    size_t at = heap->count;
    for (add_room(heap); at > 0 && end <= heap->items[(at - 1) / 2].end; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    return &heap->items[at];
}

static void heap_pop(struct slices *slices)
{
    struct open_slice *heap = slices->items;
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

static void emit(struct player *player, const struct step *step)
{
    player->failed = player->failed || !player->handler(player->context, step, player->error);
}

static struct step event_step(struct player *player, const struct track *track, uint64_t time)
{
    return (struct step){.kind = STEP_EVENT,
                         .time = time,
                         .track = track,
                         .event = &player->event,
                         .tid = track->thread.tid};
}

static void emit_event(struct player *player, const struct track *track, uint64_t time)
{
    struct step step = event_step(player, track, time);

    emit(player, &step);
}

static void emit_record(struct player *player, const struct track *track,
                        const struct fxt_record *record)
{
    struct step step = event_step(player, track, record->time);

    if (record->kind == FXT_EVENT) {
        flat_event_from_record(&player->event, record);
        step.lost = events_lost(record);
    } else if (record->kind == FXT_LOG) {
        flat_event_start(&player->event, FLAT_SYSTEM, FLAT_LOG);
        flat_event_add_text(&player->event, "message", record->message);
    } else {
        step.tid =
            scheduling_to_event(record, &player->timeline->names, player->dialect, &player->event);
    }
    emit(player, &step);
}

static void emit_call(struct player *player, enum step_kind kind, const struct open_slice *call)
{
    struct track *track = call->track;

    emit(player, &(struct step){.kind = kind,
                                .time = kind == STEP_ENTER ? call->start : call->end,
                                .track = track,
                                .function = call->function,
                                .start = call->start,
                                .depth = kind == STEP_ENTER ? track->depth++ : --track->depth,
                                .tid = track->thread.tid});
}

static void emit_arguments(struct player *player, const struct track *track,
                           const struct fxt_record *record, unsigned first)
{
    flat_event_start(&player->event, FLAT_SYSTEM, FLAT_ARGUMENTS);
    for (unsigned i = first; i < record->argument_count; i++)
        flat_event_add(&player->event, record->arguments[i]);
    if (player->event.count > 0)
        emit_event(player, track, record->time);
}

static void introduce(struct player *player, const struct track *track, uint64_t time)
{
    const struct names *names = &player->timeline->names;
    struct flat_event *event = &player->event;

    flat_event_start(event, FLAT_SYSTEM, FLAT_THREAD);
    flat_event_add_number(event, "pid", FXT_ARGUMENT_UINT32, (uint32_t)track->thread.pid);
    flat_event_add_text(event, "process", fxt_string(names_process(names, track->thread.pid)));
    flat_event_add_text(event, "name", fxt_string(names_thread(names, track->thread.tid)));
    emit_event(player, track, time);
}

/* `end_event` is NULL for a complete event. */
static void close_slice(struct player *player, const struct open_slice *slice,
                        const struct fxt_record *end_event)
{
    if (!slice->record) {
        if (end_event)
            emit_arguments(player, slice->track, end_event, 0);
        emit_call(player, STEP_EXIT, slice);
        return;
    }
    slice->record->time = slice->end;
    slice->record->event.type = FXT_EVENT_END;
    slice->record->arguments = end_event ? end_event->arguments : NULL;
    slice->record->argument_count = end_event ? end_event->argument_count : 0;
    emit_record(player, slice->track, slice->record);
    g_free(slice->record);
}

static void close_until(struct player *player, uint64_t time)
{
    struct slices *stack = &player->stack, *heap = &player->heap;

    while (stack->count + heap->count > 0) {
        bool from_stack =
            heap->count == 0 ||
            (stack->count > 0 && ends_first(&stack->items[stack->count - 1], heap->items));
        const struct open_slice *next = from_stack ? &stack->items[stack->count - 1] : heap->items;

        if (next->end > time)
            return;
        close_slice(player, next, NULL);
        if (from_stack)
            stack->count--;
        else
            heap_pop(heap);
    }
}

static struct open_slice *place_unmatched(struct track *track)
{
    if (!track->unmatched)
        track->unmatched = g_array_new(false, false, sizeof(struct open_slice));
    g_array_set_size(track->unmatched, track->unmatched->len + 1);
    return &g_array_index(track->unmatched, struct open_slice, track->unmatched->len - 1);
}

/* `record` is NULL for a plain call. */
static void open_slice(struct player *player, struct track *track, const struct sort_item *item,
                       const struct fxt_record *record)
{
    bool is_complete = !record || record->event.type == FXT_EVENT_COMPLETE;
    struct open_slice *slice = is_complete ? place_for(player, item->end) : place_unmatched(track);

    *slice = (struct open_slice){item->end, item->time, player->serial++, track, NULL, NULL};
    if (record && item->tag < TAG_CALL) {
        slice->record = packed_record_copy(record);
        emit_record(player, track, record);
        return;
    }
    slice->function = player->timeline->functions->all->pdata[item->tag - TAG_CALL];
    emit_call(player, STEP_ENTER, slice);
    if (record)
        emit_arguments(player, track, record, slice->function->source.length > 0);
}

static void play_record(struct player *player, struct track *track, struct sort_item *item)
{
    const struct fxt_record *record = packed_record_open(item + 1);
    enum fxt_event_type type = record->kind == FXT_EVENT ? record->event.type : FXT_EVENT_INSTANT;
    GArray *unmatched = track->unmatched;

    if (type == FXT_EVENT_BEGIN || type == FXT_EVENT_COMPLETE) {
        open_slice(player, track, item, record);
    } else if (type == FXT_EVENT_END && unmatched && unmatched->len > 0) {
        struct open_slice *slice = &g_array_index(unmatched, struct open_slice, unmatched->len - 1);

        slice->end = record->time;
        close_slice(player, slice, record);
        g_array_set_size(unmatched, unmatched->len - 1);
    } else {
        emit_record(player, track, record);
    }
}

static void forget_unmatched(void *pointer, void *unused)
{
    struct track *track = pointer;

    (void)unused;
    for (guint i = 0; track->unmatched && i < track->unmatched->len; i++)
        g_free(g_array_index(track->unmatched, struct open_slice, i).record);
    g_clear_pointer(&track->unmatched, g_array_unref);
}

bool timeline_play(struct timeline *timeline, enum sched_dialect dialect, step_handler *handler,
                   void *context, GError **error)
{
    GError *failure = NULL;
    struct player player = {.timeline = timeline,
                            .dialect = dialect,
                            .handler = handler,
                            .context = context,
                            .error = &failure};
    uint32_t previous = 0;

    for (struct sort_item *item;
         !failure && (item = time_sorter_next(timeline->sorter, &failure));) {
        struct track *track = timeline->tracks->pdata[item->track];
        bool track_ended = timeline->order == TIMELINE_BY_TRACK && item->track != previous;

        close_until(&player, track_ended ? UINT64_MAX : item->time);
        previous = item->track;
        if (item->size > 0)
            play_record(&player, track, item);
        else if (item->tag >= TAG_CALL)
            open_slice(&player, track, item, NULL);
        else
            introduce(&player, track, item->time);
    }
    player.failed = failure != NULL;
    close_until(&player, UINT64_MAX);
    g_ptr_array_foreach(timeline->tracks, forget_unmatched, NULL);
    g_free(player.stack.items);
    g_free(player.heap.items);
    if (failure)
        g_propagate_error(error, failure);
    return !player.failed;
}

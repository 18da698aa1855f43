#include "formats/import/slice_stack.h"

#include "formats/util/packed_record.h"

/* The low bits of a rank count the records that follow a flow event at its time. */
enum { RANK_BITS = 24 };

/* A frame as a begin event. */
struct expanded_frame {
    struct fxt_record record;
    struct fxt_argument arguments[FXT_MAX_ARGUMENTS];
};

void slice_stack_init(struct slice_stack *stack, struct fxt_writer *writer,
                      struct record_queue *queue, struct fxt_thread thread)
{
    *stack = (struct slice_stack){.writer = writer,
                                  .queue = queue,
                                  .thread = thread,
                                  .frames = g_array_new(false, false, sizeof(struct slice_frame))};
}

static struct slice_frame *frame_at(const struct slice_stack *stack, guint index)
{
    return &g_array_index(stack->frames, struct slice_frame, index);
}

static void add_arguments(struct expanded_frame *slice, const struct fxt_argument *arguments,
                          unsigned count)
{
    for (unsigned i = 0; i < count && slice->record.argument_count < FXT_MAX_ARGUMENTS; i++)
        slice->arguments[slice->record.argument_count++] = arguments[i];
}

static void expand_frame(const struct slice_stack *stack, const struct slice_frame *frame,
                         struct expanded_frame *slice)
{
    if (frame->record) {
        slice->record = *frame->record;
        slice->record.arguments = slice->arguments;
        slice->record.argument_count = 0;
        slice->record.event.type = FXT_EVENT_BEGIN;
        add_arguments(slice, frame->record->arguments, frame->record->argument_count);
    } else {
        slice->record = call_record(frame->function, slice->arguments);
    }
    slice->record.time = frame->start;
    slice->record.thread = stack->thread;
}

/* Returns the rank of a record that comes next on the thread. */
static uint64_t next_rank(struct slice_stack *stack, uint64_t time)
{
    return stack->last_rank > 0 && time == stack->flow_time ? ++stack->last_rank : 0;
}

/* Writes or queues `record`, or leaves it with its parent, the frame below `depth`. The records of
 * `held`, which it frees, go with it. */
static void place_record(struct slice_stack *stack, guint depth, const struct fxt_record *record,
                         uint64_t rank, GSList *held)
{
    struct slice_frame *parent = depth > 0 ? frame_at(stack, depth - 1) : NULL;

    if (rank == 0 && parent && parent->start == record->time) {
        parent->held =
            g_slist_concat(held, g_slist_prepend(parent->held, packed_record_copy(record)));
        return;
    }
    if (rank > 0)
        record_queue_add_ranked(stack->queue, record, rank);
    else
        fxt_write(stack->writer, record);
    held = g_slist_reverse(held);
    for (const GSList *link = held; link; link = link->next)
        fxt_write(stack->writer, link->data);
    g_slist_free_full(held, g_free);
}

/* Writes the slice that was kept back, if any. `type` is FXT_EVENT_COMPLETE, or FXT_EVENT_BEGIN for
 * a begin and an end event. */
static void write_ended(struct slice_stack *stack, enum fxt_event_type type)
{
    const struct slice_frame *frame = &stack->ended;
    struct expanded_frame slice;

    if (!stack->has_ended)
        return;
    stack->has_ended = false;
    /* A complete event cannot hold what starts at its very end. */
    if (frame->after_children > frame->end)
        type = FXT_EVENT_BEGIN;
    expand_frame(stack, frame, &slice);
    slice.record.event.type = type;
    slice.record.event.end_time = frame->end;
    place_record(stack, stack->ended_depth, &slice.record, frame->rank, frame->held);
    if (type == FXT_EVENT_BEGIN) {
        slice.record.event.type = FXT_EVENT_END;
        slice.record.time = frame->end;
        slice.record.argument_count = 0;
        place_record(stack, stack->ended_depth, &slice.record, next_rank(stack, frame->end), NULL);
    }
    g_free(frame->record);
}

static void write_unfinished(struct slice_stack *stack, struct slice_frame *frame)
{
    struct expanded_frame slice;

    expand_frame(stack, frame, &slice);
    place_record(stack, 0, &slice.record, frame->rank, frame->held);
    g_free(frame->record);
}

void slice_stack_finish(struct slice_stack *stack)
{
    write_ended(stack, FXT_EVENT_COMPLETE);
    for (guint i = 0; i < stack->frames->len; i++)
        write_unfinished(stack, frame_at(stack, i));
    g_array_unref(stack->frames);
}

static void annotate(const struct slice_stack *stack, struct slice_frame *frame,
                     const struct fxt_argument *arguments, unsigned count)
{
    struct fxt_record *old = frame->record;
    struct expanded_frame slice;

    expand_frame(stack, frame, &slice);
    add_arguments(&slice, arguments, count);
    frame->record = packed_record_copy(&slice.record);
    g_free(old);
}

static void close_frame(struct slice_stack *stack, guint index, uint64_t time,
                        const struct fxt_record *end)
{
    write_ended(stack, FXT_EVENT_COMPLETE);
    stack->ended = *frame_at(stack, index);
    stack->ended.end = MAX(time, stack->ended.start);
    stack->ended_depth = index;
    stack->has_ended = true;
    if (end && end->argument_count > 0)
        annotate(stack, &stack->ended, end->arguments, end->argument_count);
    g_array_remove_index(stack->frames, index);
}

/* Prepares for a slice or an instant, and returns its rank. */
static uint64_t start_child(struct slice_stack *stack, uint64_t time)
{
    write_ended(stack, FXT_EVENT_COMPLETE);
    if (stack->frames->len > 0)
        frame_at(stack, stack->frames->len - 1)->after_children = time + 1;
    return next_rank(stack, time);
}

static void push(struct slice_stack *stack, struct slice_frame frame)
{
    frame.rank = start_child(stack, frame.start);
    if (stack->frames->len < SLICE_STACK_MAX_DEPTH) {
        g_array_append_val(stack->frames, frame);
    } else {
        stack->too_deep++;
        write_unfinished(stack, &frame);
    }
}

static bool end_too_deep(struct slice_stack *stack, uint64_t time)
{
    if (stack->too_deep == 0)
        return false;
    stack->too_deep--;
    place_record(
        stack, 0,
        &(struct fxt_record){
            .kind = FXT_EVENT, .time = time, .thread = stack->thread, .event.type = FXT_EVENT_END},
        next_rank(stack, time), NULL);
    return true;
}

/* Returns the index of the innermost matching frame plus 1, or 0 if there is none. */
static guint find(const struct slice_stack *stack, bool is_call, uint64_t key)
{
    guint depth = stack->frames->len;

    for (; depth > 0; depth--) {
        const struct slice_frame *frame = frame_at(stack, depth - 1);

        if ((frame->function != NULL) == is_call && (key == SLICE_INNERMOST || frame->key == key))
            break;
    }
    return depth;
}

void slice_stack_enter(struct slice_stack *stack, uint64_t time, uint64_t key,
                       const struct named_function *function)
{
    push(stack, (struct slice_frame){.start = time, .key = key, .function = function});
}

bool slice_stack_exit(struct slice_stack *stack, uint64_t time, uint64_t key)
{
    if (end_too_deep(stack, time))
        return true;

    guint found = find(stack, true, key);
    for (guint depth = stack->frames->len; found > 0 && depth >= found; depth--)
        if (frame_at(stack, depth - 1)->function)
            close_frame(stack, depth - 1, time, NULL);
    return found > 0;
}

void slice_stack_begin(struct slice_stack *stack, uint64_t key, const struct fxt_record *begin)
{
    push(stack, (struct slice_frame){
                    .start = begin->time, .key = key, .record = packed_record_copy(begin)});
}

bool slice_stack_end(struct slice_stack *stack, uint64_t key, const struct fxt_record *end)
{
    if (end_too_deep(stack, end->time))
        return true;

    guint found = find(stack, false, key);
    if (found > 0)
        close_frame(stack, found - 1, end->time, end);
    return found > 0;
}

void slice_stack_instant(struct slice_stack *stack, const struct fxt_record *instant)
{
    place_record(stack, stack->frames->len, instant, start_child(stack, instant->time), NULL);
}

void slice_stack_flow(struct slice_stack *stack, const struct fxt_record *flow,
                      struct flow_place place)
{
    /* Without an order, it must be enough that a flow begins before its steps and its end. */
    const uint64_t order = place.order ? place.order : flow->event.type;

    write_ended(stack, place.after_end ? FXT_EVENT_BEGIN : FXT_EVENT_COMPLETE);
    stack->flow_time = flow->time;
    stack->last_rank = order << RANK_BITS;
    record_queue_add_ranked(stack->queue, flow, stack->last_rank);
}

void slice_stack_annotate(struct slice_stack *stack, const struct fxt_argument *arguments,
                          unsigned count)
{
    guint found = stack->too_deep ? 0 : find(stack, true, SLICE_INNERMOST);

    if (found > 0)
        annotate(stack, frame_at(stack, found - 1), arguments, count);
}

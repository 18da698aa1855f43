#include "formats/import/slice_stack.h"

#include "formats/util/packed_record.h"

struct slice_frame {
    uint64_t start, key;
    const struct named_function *function; /* NULL unless it is a call */
    struct fxt_record *record;             /* NULL for a call with no argument but its source */

    /* Ended slices that start when this one does, the last first. Perfetto nests such slices in
     * the order of the file, so they wait until this one is written. */
    GSList *held;
};

/* A frame as a begin event. */
struct expanded_frame {
    struct fxt_record record;
    struct fxt_argument arguments[FXT_MAX_ARGUMENTS];
};

void slice_stack_init(struct slice_stack *stack, struct fxt_writer *writer,
                      struct fxt_thread thread)
{
    *stack = (struct slice_stack){writer, thread,
                                  g_array_new(false, false, sizeof(struct slice_frame)), 0};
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

/* Writes `record` and the slices that waited for it, and frees what the frame holds. */
static void write_frame(struct slice_stack *stack, struct slice_frame *frame,
                        const struct fxt_record *record)
{
    GSList *held = g_slist_reverse(frame->held);

    fxt_write(stack->writer, record);
    for (const GSList *link = held; link; link = link->next)
        fxt_write(stack->writer, link->data);
    g_slist_free_full(held, g_free);
    g_free(frame->record);
}

static void write_unfinished(struct slice_stack *stack, struct slice_frame *frame)
{
    struct expanded_frame slice;

    expand_frame(stack, frame, &slice);
    write_frame(stack, frame, &slice.record);
}

void slice_stack_finish(struct slice_stack *stack)
{
    for (guint i = 0; i < stack->frames->len; i++)
        write_unfinished(stack, frame_at(stack, i));
    g_array_unref(stack->frames);
}

static void close_frame(struct slice_stack *stack, guint index, uint64_t time,
                        const struct fxt_record *end)
{
    struct slice_frame *frame = frame_at(stack, index), *parent = index ? frame - 1 : NULL;
    struct expanded_frame slice;

    expand_frame(stack, frame, &slice);
    slice.record.event.type = FXT_EVENT_COMPLETE;
    slice.record.event.end_time = MAX(time, frame->start);
    if (end)
        add_arguments(&slice, end->arguments, end->argument_count);
    if (parent && parent->start == frame->start) {
        parent->held = g_slist_concat(
            frame->held, g_slist_prepend(parent->held, packed_record_copy(&slice.record)));
        g_free(frame->record);
    } else {
        write_frame(stack, frame, &slice.record);
    }
    g_array_remove_index(stack->frames, index);
}

static void push(struct slice_stack *stack, struct slice_frame frame)
{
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
    fxt_write(stack->writer, &(struct fxt_record){.kind = FXT_EVENT,
                                                  .time = time,
                                                  .thread = stack->thread,
                                                  .event.type = FXT_EVENT_END});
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

void slice_stack_annotate(struct slice_stack *stack, const struct fxt_argument *arguments,
                          unsigned count)
{
    guint found = stack->too_deep ? 0 : find(stack, true, SLICE_INNERMOST);
    struct expanded_frame slice;

    if (found == 0)
        return;
    struct slice_frame *frame = frame_at(stack, found - 1);
    struct fxt_record *old = frame->record;
    expand_frame(stack, frame, &slice);
    add_arguments(&slice, arguments, count);
    frame->record = packed_record_copy(&slice.record);
    g_free(old);
}

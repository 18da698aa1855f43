#include "instrument/calls/entry_checks.h"

#include "base/hash.h"
#include "instrument/calls/inlined_calls.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/stacks/skipped_calls.h"
#include "libprofile/unwind/stack_walk.h"

/* Changing the hook mode is slow, so it lingers after the last check, for the next exception. */
enum { ENTRIES_TO_CHECK = 1 << 16, ENTRIES_TO_LINGER = 256, MAX_WALKED_FRAMES = 1 << 14 };

/* Any other value in `frames` is odd. */
enum { FRAME_NOT_FOUND = 0 };

/* The entry that is being reported; zeroed for another event. */
struct new_call {
    uint64_t function, stack_pointer;
    bool has_own_frame;
};

/* A native frame: its stack pointer, that of its caller, and where each of them will go on. */
struct native_frame {
    uint64_t bottom, top, site, return_address;
};

static void set_count(struct buffer_writer *writer, uint32_t count)
{
    const bool hook_mode_changes = !writer->entries_to_check != !count;

    writer->entries_to_check = count;
    if (hook_mode_changes)
        atomic_store(&writer->buffer->hook_mode, HOOK_MODE_STALE);
}

/* Describes the walk's frame, and moves to its caller. If there is none, only `bottom` is valid. */
static NOINLINE bool next_frame(struct stack_walk *walk, struct native_frame *frame)
{
    struct unwind_rule rule = unwind_rule_for(walk->frame.return_address);

    frame->bottom = walk->frame.stack_pointer;
    frame->site = walk->frame.return_address;
    if (!stack_walk_step(walk, &rule))
        return false;
    frame->top = walk->frame.stack_pointer;
    frame->return_address = walk->frame.return_address;
    return true;
}

/* It stays the same for as long as the frame lives. */
static uint32_t hash_of(const struct native_frame *frame)
{
    return (uint32_t)(hash_mix(hash_mix(frame->top) + frame->return_address) >> 32) | 1;
}

static NOINLINE void note_frames(struct buffer_writer *writer, uint32_t depth)
{
    struct unwound_calls *noted = &writer->unwound;
    const struct shadow_frame *shadow = writer->buffer->shadow;
    struct stack_walk walk = stack_walk_from(THIS_CALLER());
    struct native_frame frame;
    uint32_t left = depth;

    noted->depth = 0;
    atomic_signal_fence(memory_order_seq_cst);
    for (int walked = 0; next_frame(&walk, &frame) && walked < MAX_WALKED_FRAMES; walked++) {
        for (; left > 0 && shadow[left - 1].stack_pointer < frame.top; left--)
            noted->frames[left - 1] =
                shadow[left - 1].stack_pointer >= frame.bottom ? hash_of(&frame) : FRAME_NOT_FOUND;
    }
    for (; left > 0; left--)
        noted->frames[left - 1] = FRAME_NOT_FOUND;
    noted->outermost_frame = frame.bottom;
    atomic_signal_fence(memory_order_seq_cst);
    noted->depth = depth;
}

/* If no call has been entered since the frames were noted, some of them may be gone already. */
void entry_checks_start(struct buffer_writer *writer)
{
    const uint32_t depth = shadow_depth(writer->buffer);

    if (depth > SHADOW_FRAMES)
        writer->unwound.depth = 0;
    else if (writer->entries_to_check == 0 || depth > writer->unwound.depth)
        note_frames(writer, depth);
    set_count(writer, ENTRIES_TO_CHECK);
}

static void finish_checks(struct buffer_writer *writer)
{
    writer->unwound.depth = 0;
    if (writer->entries_to_check > ENTRIES_TO_LINGER)
        writer->entries_to_check = ENTRIES_TO_LINGER;
}

/* Ends the calls above `depth`, and the inlined calls in `frame` that are over. Returns false, and
 * ends none, if the frame is a new one after all. */
static bool end_calls_above(struct buffer_writer *writer, uint32_t depth,
                            const struct native_frame *frame, const struct new_call *entry)
{
    const struct shadow_frame *shadow = writer->buffer->shadow;
    const bool is_entry = entry->stack_pointer - frame->bottom < frame->top - frame->bottom;
    uint32_t outside = depth - 1;

    while (outside > 0 &&
           shadow[outside - 1].stack_pointer - frame->bottom < frame->top - frame->bottom)
        outside--;
    /* A call from the same place as an unwound one gets a frame that looks the same. */
    if (is_entry && (entry->has_own_frame || shadow[outside].function == entry->function))
        return false;
    if (depth - outside > 1)
        depth =
            outside + inlined_calls_alive(frame->site, is_entry, &shadow[outside], depth - outside);
    shadow_unwind_to(writer, depth);
    /* After its destructors, the exception may go on to a handler further out in the same frame. */
    if (depth - outside > 1)
        writer->unwound.depth = depth;
    else
        finish_checks(writer);
    return true;
}

static NOINLINE void end_calls_without_frames(struct buffer_writer *writer,
                                              const struct new_call *entry)
{
    struct unwound_calls *noted = &writer->unwound;
    const struct shadow_frame *shadow = writer->buffer->shadow;
    struct stack_walk walk = stack_walk_from(THIS_CALLER());
    struct native_frame frame;
    uint32_t depth = noted->depth;

    for (int walked = 0; next_frame(&walk, &frame) && walked < MAX_WALKED_FRAMES; walked++) {
        /* The handler may have interrupted the unwinder, so the check waits for a later entry. */
        if (walk.passed_signal)
            return;
        for (; depth > 0 && shadow[depth - 1].stack_pointer < frame.top; depth--) {
            const uint32_t hash = noted->frames[depth - 1];
            if (hash == FRAME_NOT_FOUND) {
                noted->depth = 0;
                return;
            }
            if (shadow[depth - 1].stack_pointer >= frame.bottom && hash == hash_of(&frame) &&
                end_calls_above(writer, depth, &frame, entry))
                return;
        }
    }
    noted->depth = 0;
    /* Otherwise this is another stack, or the walk has failed. */
    if (depth == 0 && frame.bottom == noted->outermost_frame) {
        shadow_unwind_to(writer, 0);
        finish_checks(writer);
    }
}

/* A call that is deeper than the noted ones was entered since, and was checked then. */
static void check_frames(struct buffer_writer *writer, const struct new_call *entry)
{
    const uint32_t depth = shadow_depth(writer->buffer);

    if (depth > writer->unwound.depth)
        return;
    writer->unwound.depth = depth;
    if (depth > 0)
        end_calls_without_frames(writer, entry);
}

void entry_checks_run_for_event(struct buffer_writer *writer)
{
    check_frames(writer, &(const struct new_call){0});
}

static void check_stack_pointers(struct buffer_writer *writer, uint64_t function,
                                 uint64_t stack_pointer, bool has_own_frame)
{
    struct thread_buffer *buffer = writer->buffer;
    uint32_t depth = shadow_depth_above(buffer, stack_pointer + has_own_frame);
    const uint32_t outside = shadow_depth_above(buffer, stack_pointer + 1);

    for (uint32_t frame = outside; frame < depth && frame < SHADOW_FRAMES; frame++)
        if (buffer->shadow[frame].function == function)
            depth = frame;
    /* If nothing would be left, this is more likely another stack, such as a signal handler's. */
    if (depth > 0)
        shadow_unwind_to(writer, depth);
}

void entry_checks_run(struct buffer_writer *writer, uint64_t function, uint64_t stack_pointer,
                      bool has_own_frame)
{
    check_frames(writer, &(const struct new_call){function, stack_pointer, has_own_frame});
    check_stack_pointers(writer, function, stack_pointer, has_own_frame);
    if (shadow_depth(writer->buffer) < writer->unwound.depth)
        writer->unwound.depth = shadow_depth(writer->buffer);
    if (writer->entries_to_check > 0)
        set_count(writer, writer->entries_to_check - 1);
}

#include "instrument/calls/slow_calls.h"

#include "instrument/arch/frames.h"
#include "instrument/calls/entry_checks.h"
#include "instrument/calls/filtered_calls.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/stacks/skipped_calls.h"

enum { MAX_PROLOGUE_BYTES = 64 };

static void record_call_event(struct buffer_writer *writer, enum event_kind kind, uint64_t function)
{
    if (writer->config.categories & category_bit(CATEGORY_FUNCTION))
        writer_write(writer, kind, function, NULL, 0);
}

static ALWAYS_INLINE void enter_unfiltered(uint64_t function, uint64_t stack_pointer,
                                           struct buffer_writer *writer)
{
    record_call_event(writer, EVENT_ENTER, function);
    shadow_push(writer->buffer, function, stack_pointer);
}

/* Whether the hook was called from the start of the function, and not from an inlined copy. */
static bool has_own_frame(uint64_t function, uint64_t stack_pointer)
{
    const uint64_t return_address = hook_return_address(stack_pointer);

    return return_address && return_address - function <= MAX_PROLOGUE_BYTES;
}

void enter_slow(uint64_t function, uint64_t stack_pointer)
{
    struct buffer_writer *writer = writer_prepare();

    if (!writer)
        return;
    if (UNLIKELY(writer->entries_to_check > 0))
        entry_checks_run(writer, function, stack_pointer, has_own_frame(function, stack_pointer));
    if (writer->filter.is_in_force)
        enter_filtered(function, stack_pointer, writer);
    else
        enter_unfiltered(function, stack_pointer, writer);
}

/* Only an equal stack pointer proves that a call is over, since a signal handler's stack or a
 * fiber's may lie anywhere. */
static void end_call_in_place(struct buffer_writer *writer, uint64_t stack_pointer)
{
    const uint32_t outside = shadow_depth_above(writer->buffer, stack_pointer + 1);

    if (outside < shadow_depth(writer->buffer) && outside < SHADOW_FRAMES &&
        writer->buffer->shadow[outside].stack_pointer == stack_pointer) {
        end_hidden_calls_if_any(writer);
        shadow_unwind_to(writer, outside);
    }
}

void enter_slow_from_stub(uint64_t function, uint64_t stack_pointer)
{
    struct buffer_writer *writer = writer_prepare();

    if (!writer)
        return;
    if (UNLIKELY(writer->entries_to_check > 0))
        entry_checks_run(writer, function, stack_pointer, true);
    end_call_in_place(writer, stack_pointer);
    if (writer->filter.is_in_force)
        enter_filtered_from_stub(function, stack_pointer, writer);
    else
        enter_unfiltered(function, stack_pointer, writer);
}

static ALWAYS_INLINE void exit_with(struct buffer_writer *writer, uint64_t function)
{
    if (writer->filter.is_in_force) {
        exit_filtered(function, writer);
        return;
    }
    record_call_event(writer, EVENT_EXIT, function);
    shadow_set_depth(writer->buffer, shadow_depth_after_exit(writer->buffer, function));
}

void exit_slow(uint64_t function)
{
    struct buffer_writer *writer = writer_prepare();

    if (writer)
        exit_with(writer, function);
}

/* Returns the depth at which the call is the innermost, or 0. The match must be exact, since a
 * signal handler's stack may lie above or below ours. A call below all that are remembered is taken
 * to be the right one. */
static uint32_t find_call(struct thread_buffer *buffer, uint64_t function, uint64_t stack_pointer)
{
    uint32_t depth = shadow_depth(buffer);

    if (depth > SHADOW_FRAMES) {
        if (stack_pointer < buffer->shadow[SHADOW_FRAMES - 1].stack_pointer)
            return depth;
        depth = SHADOW_FRAMES;
    }
    while (depth > 0 && (buffer->shadow[depth - 1].function != function ||
                         buffer->shadow[depth - 1].stack_pointer != stack_pointer))
        depth--;
    return depth == 0 && shadow_depth(buffer) > SHADOW_FRAMES ? shadow_depth(buffer) : depth;
}

void exit_by_stack_pointer(uint64_t function, uint64_t stack_pointer)
{
    struct buffer_writer *writer = writer_prepare();
    const uint32_t depth = writer ? find_call(writer->buffer, function, stack_pointer) : 0;

    if (depth == 0)
        return;
    if (depth < shadow_depth(writer->buffer)) {
        end_hidden_calls_if_any(writer);
        shadow_unwind_to(writer, depth);
    }
    if (depth != shadow_depth(writer->buffer))
        return;
    if (depth <= SHADOW_FRAMES)
        shadow_clear_frame(writer->buffer, depth - 1);
    exit_with(writer, function);
}

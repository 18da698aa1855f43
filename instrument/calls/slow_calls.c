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

/* It bypasses enter_filtered, which would look for a call of the hook to patch out. */
void enter_slow_from_stub(uint64_t function, uint64_t stack_pointer)
{
    struct buffer_writer *writer = writer_prepare();

    if (!writer)
        return;
    if (UNLIKELY(writer->entries_to_check > 0))
        entry_checks_run(writer, function, stack_pointer, true);
    if (!writer->filter.is_in_force) {
        enter_unfiltered(function, stack_pointer, writer);
        return;
    }
    if (!action_is_known(writer->filter.table, function)) {
        enter_unknown_module(function, stack_pointer, writer);
        return;
    }
    const unsigned action = action_of(writer->filter.table, function);
    if (!(action & ACTION_HIDDEN))
        enter_shown(function, stack_pointer, writer, action);
}

void exit_slow(uint64_t function)
{
    struct buffer_writer *writer = writer_prepare();

    if (!writer)
        return;
    if (writer->filter.is_in_force) {
        exit_filtered(function, writer);
        return;
    }
    record_call_event(writer, EVENT_EXIT, function);
    shadow_set_depth(writer->buffer, shadow_depth_after_exit(writer->buffer, function));
}

/* The search needs an exact match, since a signal handler's stack may lie above or below ours. */
void exit_by_stack_pointer(uint64_t function, uint64_t stack_pointer)
{
    struct buffer_writer *writer = writer_prepare();

    if (!writer)
        return;
    for (uint32_t depth = shadow_depth(writer->buffer); depth > 0; depth--) {
        /* A call that is too deep to be remembered is taken to be the right one. */
        if (depth > SHADOW_FRAMES ||
            (writer->buffer->shadow[depth - 1].function == function &&
             writer->buffer->shadow[depth - 1].stack_pointer == stack_pointer)) {
            shadow_unwind_to(writer, depth);
            exit_slow(function);
            return;
        }
    }
}

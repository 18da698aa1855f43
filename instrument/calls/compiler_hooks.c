/* The hot path. Each hook handles the two common cases in a straight line, recording on the cycle
 * counter and not recording, and leaves by a tail call for everything else. */
#include "instrument/calls/compiler_hooks.h"

#include "instrument/calls/entry_checks.h"
#include "instrument/calls/filtered_calls.h"
#include "instrument/calls/timed_calls.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/process/thread_writer.h"

static void record_call_event(struct buffer_writer *writer, enum event_kind kind, uint64_t function)
{
    if (writer->config.categories & category_bit(CATEGORY_FUNCTION))
        writer_write(writer, kind, function, NULL, 0);
}

static NOINLINE void enter_slow(uint64_t function, uint64_t stack_pointer)
{
    struct buffer_writer *writer = writer_prepare();

    if (!writer)
        return;
    if (UNLIKELY(writer->entries_to_check > 0))
        entry_checks_run(writer, function, stack_pointer);
    if (writer->filter.is_in_force) {
        enter_filtered(function, stack_pointer, writer);
        return;
    }
    record_call_event(writer, EVENT_ENTER, function);
    shadow_push(writer->buffer, function, stack_pointer);
}

static NOINLINE void exit_slow(uint64_t function)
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

/* Keeps the compiler from ending one case with a jump into the other. */
#define KEEP_OWN_ENDING() __asm__ volatile("")

/* Our own copy of the hook mode is tested too: it vouches for the table, whatever the buffer holds.
 */
static ALWAYS_INLINE bool has_hook_mode(const struct buffer_writer *writer,
                                        struct thread_buffer *buffer, enum hook_mode hook_mode)
{
    return buffer && writer->hook_mode == hook_mode && hook_mode_of(buffer) == hook_mode;
}

__attribute__((aligned(CACHE_LINE))) void __cyg_profile_func_enter(void *address, void *call_site)
{
    (void)call_site;
    const uint64_t function = (uint64_t)address;
    struct buffer_writer *writer = this_writer;
    struct thread_buffer *buffer = writer->buffer;
    const uint32_t hook_mode = LIKELY(buffer) ? hook_mode_of(buffer) : HOOK_MODE_STALE;

    if (LIKELY(hook_mode == HOOK_MODE_SHADOW)) {
        shadow_push(buffer, function, CALLER_STACK_POINTER());
    } else if (LIKELY(hook_mode == HOOK_MODE_FAST) &&
               writer_try_stamp(writer, buffer, EVENT_ENTER, function)) {
        shadow_push(buffer, function, CALLER_STACK_POINTER());
        KEEP_OWN_ENDING();
    } else if (has_hook_mode(writer, buffer, HOOK_MODE_TIMED)) {
        enter_timed(function, CALLER_STACK_POINTER(), writer);
    } else if (has_hook_mode(writer, buffer, HOOK_MODE_FILTERED)) {
        enter_filtered(function, CALLER_STACK_POINTER(), writer);
    } else {
        enter_slow(function, CALLER_STACK_POINTER());
    }
}

__attribute__((aligned(CACHE_LINE))) void __cyg_profile_func_exit(void *address, void *call_site)
{
    (void)call_site;
    const uint64_t function = (uint64_t)address;
    struct buffer_writer *writer = this_writer;
    struct thread_buffer *buffer = writer->buffer;
    const uint32_t top = LIKELY(buffer) ? shadow_depth(buffer) - 1 : SHADOW_FRAMES;
    const bool is_innermost =
        LIKELY(top < SHADOW_FRAMES) && LIKELY(buffer->shadow[top].function == function);
    const uint32_t hook_mode = is_innermost ? hook_mode_of(buffer) : HOOK_MODE_STALE;

    if (LIKELY(hook_mode == HOOK_MODE_SHADOW)) {
        shadow_set_depth(buffer, top);
    } else if (LIKELY(hook_mode == HOOK_MODE_FAST) &&
               writer_try_stamp(writer, buffer, EVENT_EXIT, function)) {
        shadow_set_depth(buffer, top);
        KEEP_OWN_ENDING();
    } else if (has_hook_mode(writer, buffer, HOOK_MODE_TIMED)) {
        exit_timed(function, writer);
    } else if (has_hook_mode(writer, buffer, HOOK_MODE_FILTERED)) {
        exit_filtered(function, writer);
    } else {
        exit_slow(function);
    }
}

/* The hot path. Each hook handles the two common cases in a straight line, recording on the cycle
 * counter and not recording, and leaves by a tail call for everything else. */
#include "instrument/functions.h"

#include "instrument/exceptions.h"
#include "instrument/filtered_calls.h"
#include "instrument/timed_calls.h"
#include "libprofile/buffer/buffer_writer.h"
#include "libprofile/buffer/shadow_stack.h"

static void record_call_event(struct recorder *recorder, enum event_kind kind, uint64_t function)
{
    if (recorder->config.categories & category_bit(CATEGORY_FUNCTION))
        recorder_write(recorder, kind, function, NULL, 0);
}

static NOINLINE void enter_in_general(uint64_t function, uint64_t stack_pointer)
{
    struct recorder *recorder = recorder_prepare();

    if (!recorder)
        return;
    if (UNLIKELY(recorder->entries_to_check > 0))
        exceptions_check_entry(recorder, function, stack_pointer);
    if (recorder->filter.is_in_force) {
        enter_filtered(function, stack_pointer, recorder);
        return;
    }
    record_call_event(recorder, EVENT_ENTER, function);
    shadow_push(recorder->buffer, function, stack_pointer);
}

static NOINLINE void exit_in_general(uint64_t function)
{
    struct recorder *recorder = recorder_prepare();

    if (!recorder)
        return;
    if (recorder->filter.is_in_force) {
        exit_filtered(function, recorder);
        return;
    }
    record_call_event(recorder, EVENT_EXIT, function);
    shadow_set_depth(recorder->buffer, shadow_depth_after_exit(recorder->buffer, function));
}

/* Keeps the compiler from ending one case with a jump into the other. */
#define KEEP_OWN_ENDING() __asm__ volatile("")

/* Our own copy of the hook mode is tested too: it vouches for the table, whatever the buffer holds.
 */
static ALWAYS_INLINE bool has_hook_mode(const struct recorder *recorder,
                                        struct thread_buffer *buffer, enum hook_mode hook_mode)
{
    return buffer && recorder->hook_mode == hook_mode && hook_mode_of(buffer) == hook_mode;
}

__attribute__((aligned(CACHE_LINE))) void __cyg_profile_func_enter(void *address, void *call_site)
{
    (void)call_site;
    const uint64_t function = (uint64_t)address;
    struct recorder *recorder = this_recorder;
    struct thread_buffer *buffer = recorder->buffer;
    const uint32_t hook_mode = LIKELY(buffer) ? hook_mode_of(buffer) : HOOK_MODE_STALE;

    if (LIKELY(hook_mode == HOOK_MODE_SHADOW)) {
        shadow_push(buffer, function, CALLER_STACK_POINTER());
    } else if (LIKELY(hook_mode == HOOK_MODE_FAST) &&
               recorder_try_stamp(recorder, buffer, EVENT_ENTER, function)) {
        shadow_push(buffer, function, CALLER_STACK_POINTER());
        KEEP_OWN_ENDING();
    } else if (has_hook_mode(recorder, buffer, HOOK_MODE_TIMED)) {
        enter_timed(function, CALLER_STACK_POINTER(), recorder);
    } else if (has_hook_mode(recorder, buffer, HOOK_MODE_FILTERED)) {
        enter_filtered(function, CALLER_STACK_POINTER(), recorder);
    } else {
        enter_in_general(function, CALLER_STACK_POINTER());
    }
}

__attribute__((aligned(CACHE_LINE))) void __cyg_profile_func_exit(void *address, void *call_site)
{
    (void)call_site;
    const uint64_t function = (uint64_t)address;
    struct recorder *recorder = this_recorder;
    struct thread_buffer *buffer = recorder->buffer;
    const uint32_t top = LIKELY(buffer) ? shadow_depth(buffer) - 1 : SHADOW_FRAMES;
    const bool is_innermost =
        LIKELY(top < SHADOW_FRAMES) && LIKELY(buffer->shadow[top].function == function);
    const uint32_t hook_mode = is_innermost ? hook_mode_of(buffer) : HOOK_MODE_STALE;

    if (LIKELY(hook_mode == HOOK_MODE_SHADOW)) {
        shadow_set_depth(buffer, top);
    } else if (LIKELY(hook_mode == HOOK_MODE_FAST) &&
               recorder_try_stamp(recorder, buffer, EVENT_EXIT, function)) {
        shadow_set_depth(buffer, top);
        KEEP_OWN_ENDING();
    } else if (has_hook_mode(recorder, buffer, HOOK_MODE_TIMED)) {
        exit_timed(function, recorder);
    } else if (has_hook_mode(recorder, buffer, HOOK_MODE_FILTERED)) {
        exit_filtered(function, recorder);
    } else {
        exit_in_general(function);
    }
}

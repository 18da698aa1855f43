#include "instrument/filtered_calls.h"

#include "libprofile/buffer/filter.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/patch/patching.h"
#include "libprofile/sys/clock.h"

static ALWAYS_INLINE bool records_frame(const struct recorder *recorder, uint32_t frame)
{
    return recorder->config.categories & category_bit(CATEGORY_FUNCTION) &&
           frame < filter_shown_depth(&recorder->filter, frame + 1);
}

static ALWAYS_INLINE void record(struct recorder *recorder, enum event_kind kind, uint64_t function,
                                 uint32_t frame)
{
    if (LIKELY(records_frame(recorder, frame)) &&
        UNLIKELY(tick_source != TICKS_CYCLES ||
                 !recorder_try_stamp(recorder, recorder->buffer, kind, function)))
        recorder_write(recorder, kind, function, NULL, 0);
}

static ALWAYS_INLINE bool is_hidden(const struct recorder *recorder, uint32_t frame)
{
    return action_of(recorder->filter.table, shadow_function(recorder->buffer, frame)) &
           ACTION_HIDDEN;
}

/* They may have returned long ago, so they end with the event before, not now. */
NOINLINE void end_hidden_calls(struct recorder *recorder)
{
    struct thread_buffer *buffer = recorder->buffer;

    for (uint32_t top;
         (top = shadow_depth(buffer) - 1) < SHADOW_FRAMES && is_hidden(recorder, top);) {
        if (records_frame(recorder, top) &&
            !recorder_try_write(recorder, buffer, 0, slot_word(EVENT_JUMP, top)))
            recorder_write(recorder, EVENT_JUMP, top, NULL, 0);
        shadow_set_depth(buffer, top);
    }
}

#if defined(__x86_64__)
/* The time is ours, not that of the function that happens to be running. */
static NOINLINE void patch(struct recorder *recorder, uint64_t function, uint64_t return_address)
{
    const uint64_t began = patching_try(recorder->filter.table, function, return_address);

    if (!began || !(recorder = recorder_for(CATEGORY_FUNCTION)))
        return;
    end_hidden_calls(recorder);
    recorder_write(recorder, EVENT_STALL, ticks_now() - began, NULL, 0);
}
#endif

/* Patching costs as much as thousands of idle hooks, so it goes to a sample of them, which finds
 * the busy sites first. Only entries count: an exit may have been a tail jump, and then returns to
 * another function's code. The interval is prime, so as not to keep step with a loop. */
static ALWAYS_INLINE void pass_over(uint64_t function, uint64_t stack_pointer,
                                    struct recorder *recorder, unsigned action)
{
#if defined(__x86_64__)
    enum { PATCH_INTERVAL = 2039 };

    if (LIKELY(++recorder->filter.idle_hooks < PATCH_INTERVAL))
        return;
    recorder->filter.idle_hooks = 0;
    if (action & ACTION_PERMANENT)
        patch(recorder, function, ((const uint64_t *)stack_pointer)[-1]);
#else
    (void)function, (void)stack_pointer, (void)recorder, (void)action;
#endif
}

static NOINLINE void enter_shown(uint64_t function, uint64_t stack_pointer,
                                 struct recorder *recorder, unsigned action)
{
    struct thread_buffer *buffer = recorder->buffer;

    if (UNLIKELY(is_hidden(recorder, shadow_depth(buffer) - 1)))
        end_hidden_calls(recorder);
    const uint32_t depth = shadow_depth(buffer);
    if (UNLIKELY(recorder->filter.only) && depth <= recorder->filter.outside_depth) {
        recorder->filter.outside_depth = depth;
        if (!(action & ACTION_ONLY))
            return;
    }
    record(recorder, EVENT_ENTER, function, depth);
    shadow_push(buffer, function, stack_pointer);
    if (UNLIKELY(action & ACTION_TIMED) &&
        recorder->config.categories & category_bit(CATEGORY_FUNCTION))
        trigger_time_call(recorder, function, action >> ACTION_LIMIT_SHIFT);
}

void enter_filtered(uint64_t function, uint64_t stack_pointer, struct recorder *recorder)
{
    const unsigned action = action_of(recorder->filter.table, function);
    struct thread_buffer *buffer = recorder->buffer;

    if (action & ACTION_HIDDEN)
        pass_over(function, stack_pointer, recorder, action);
    else if (LIKELY(action == 0 && recorder->filter.records_the_rest) &&
             LIKELY(!innermost_may_be_hidden(recorder)) &&
             recorder_try_stamp(recorder, buffer, EVENT_ENTER, function))
        shadow_push(buffer, function, stack_pointer);
    else
        enter_shown(function, stack_pointer, recorder, action);
}

static NOINLINE void exit_innermost(uint64_t function, uint32_t top, struct recorder *recorder)
{
    if (trigger_ends_calls(recorder, top))
        return;
    record(recorder, EVENT_EXIT, function, top);
    shadow_set_depth(recorder->buffer, top);
}

static NOINLINE void exit_from_below(uint64_t function, struct recorder *recorder)
{
    end_hidden_calls(recorder);
    const uint32_t depth = shadow_depth_after_exit(recorder->buffer, function);
    if (depth < shadow_depth(recorder->buffer) && !trigger_ends_calls(recorder, depth)) {
        record(recorder, EVENT_EXIT, function, depth);
        shadow_set_depth(recorder->buffer, depth);
    }
}

void exit_filtered(uint64_t function, struct recorder *recorder)
{
    /* Read once: if the function has been hidden, a signal handler may end its call. */
    const uint32_t top = shadow_depth(recorder->buffer) - 1;

    if (shadow_function(recorder->buffer, top) != function) {
        if (!(action_of(recorder->filter.table, function) & ACTION_HIDDEN))
            exit_from_below(function, recorder);
    } else if (LIKELY(recorder->filter.records_the_rest && top >= recorder->timed_depth) &&
               recorder_try_stamp(recorder, recorder->buffer, EVENT_EXIT, function)) {
        shadow_set_depth(recorder->buffer, top);
    } else {
        exit_innermost(function, top, recorder);
    }
}

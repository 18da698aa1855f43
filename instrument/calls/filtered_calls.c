#include "instrument/calls/filtered_calls.h"

#include "instrument/arch/frames.h"
#include "libprofile/annotate/triggers.h"
#include "libprofile/buffer/filter.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/patch/hook_removal.h"
#include "libprofile/patch/unpatching.h"
#include "libprofile/process/process.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/clock.h"

static ALWAYS_INLINE bool records_frame(const struct buffer_writer *writer, uint32_t frame)
{
    return writer->config.categories & category_bit(CATEGORY_FUNCTION) &&
           frame < filter_shown_depth(&writer->filter, frame + 1);
}

static ALWAYS_INLINE void record(struct buffer_writer *writer, enum event_kind kind,
                                 uint64_t function, uint32_t frame)
{
    if (LIKELY(records_frame(writer, frame)) &&
        UNLIKELY(tick_source != TICKS_CYCLES ||
                 !writer_try_stamp(writer, writer->buffer, kind, function)))
        writer_write(writer, kind, function, NULL, 0);
}

/* The calls may have returned long ago, so they end at the time of the previous event, not now. */
static void end_calls_above(struct buffer_writer *writer, uint32_t depth)
{
    if (records_frame(writer, depth) &&
        !writer_try_write(writer, writer->buffer, 0, slot_word(EVENT_JUMP, depth)))
        writer_write(writer, EVENT_JUMP, depth, NULL, 0);
    shadow_set_depth(writer->buffer, depth);
}

NOINLINE void end_hidden_calls(struct buffer_writer *writer)
{
    struct thread_buffer *buffer = writer->buffer;

    for (uint32_t depth;
         innermost_is_hidden(writer->filter.table, buffer, depth = shadow_depth(buffer));)
        end_calls_above(writer, depth - 1);
}

/* Nothing says whether the calls that are too deep to be remembered are hidden. But they are over
 * once the stack is above the deepest one that is, and they may have returned unseen if that is
 * hidden. */
static void end_forgotten_calls(struct buffer_writer *writer, uint64_t stack_pointer)
{
    if (stack_pointer >= writer->buffer->shadow[SHADOW_FRAMES - 1].stack_pointer &&
        innermost_is_hidden(writer->filter.table, writer->buffer, SHADOW_FRAMES))
        end_calls_above(writer, SHADOW_FRAMES);
}

void record_stall(uint64_t began)
{
    struct buffer_writer *writer = began ? writer_for(CATEGORY_FUNCTION) : NULL;

    if (!writer)
        return;
    end_hidden_calls_if_any(writer);
    writer_write(writer, EVENT_STALL, ticks_now() - began, NULL, 0);
}

static NOINLINE void remove_hooks(struct buffer_writer *writer, uint64_t function,
                                  uint64_t stack_pointer)
{
    record_stall(
        hook_removal_try(writer->filter.table, function, hook_return_address(stack_pointer)));
}

static NOINLINE void unpatch(struct buffer_writer *writer, uint64_t function)
{
    record_stall(unpatching_try(writer->filter.table, function));
}

/* Changing code costs as much as thousands of idle hooks, so only a sample of them tries it. That
 * finds the busy sites first. Only entries count, since an exit hook may be reached by a tail jump,
 * and then returns to another function's code. The interval is prime, so that it does not fall in
 * step with a loop. */
static ALWAYS_INLINE bool is_turn_to_change_code(struct buffer_writer *writer, unsigned action)
{
    enum { INTERVAL = 2039 };

    if (LIKELY(++writer->filter.idle_hooks < INTERVAL))
        return false;
    writer->filter.idle_hooks = 0;
    return action & ACTION_PERMANENT;
}

static NOINLINE void enter_shown(uint64_t function, uint64_t stack_pointer,
                                 struct buffer_writer *writer, unsigned action)
{
    struct thread_buffer *buffer = writer->buffer;

    if (UNLIKELY(shadow_depth(buffer) > SHADOW_FRAMES))
        end_forgotten_calls(writer, stack_pointer);
    if (UNLIKELY(innermost_is_hidden(writer->filter.table, buffer, shadow_depth(buffer))))
        end_hidden_calls(writer);
    const uint32_t depth = shadow_depth(buffer);
    if (UNLIKELY(writer->filter.only) && depth <= writer->filter.outside_depth) {
        writer->filter.outside_depth = depth;
        if (!(action & ACTION_ONLY))
            return;
    }
    record(writer, EVENT_ENTER, function, depth);
    shadow_push(buffer, function, stack_pointer);
    if (UNLIKELY(action & ACTION_TIMED) &&
        writer->config.categories & category_bit(CATEGORY_FUNCTION))
        trigger_time_call(writer, function, action >> ACTION_LIMIT_SHIFT);
}

/* Returns the thread's writer afterwards, or NULL,
 * since the session may have ended meanwhile. */
static struct buffer_writer *ask_for_module(struct buffer_writer *writer, uint64_t function)
{
    const uint64_t began = ticks_now();

    writer->filter.was_refused =
        process_request(REQUEST_MODULE_FIND, &function, sizeof function, NULL, 0) < 0;
    record_stall(began);
    return writer_prepare();
}

/* After a refusal the thread stops asking, or every call would make a request. */
static NOINLINE void enter_unknown_module(uint64_t function, uint64_t stack_pointer,
                                          struct buffer_writer *writer)
{
    if (!writer->filter.was_refused && !(writer = ask_for_module(writer, function)))
        return;
    if (!writer->filter.is_in_force) {
        record(writer, EVENT_ENTER, function, shadow_depth(writer->buffer));
        shadow_push(writer->buffer, function, stack_pointer);
        return;
    }
    const unsigned action = action_of(writer->filter.table, function);
    if (!(action & ACTION_HIDDEN))
        enter_shown(function, stack_pointer, writer, action);
}

/* Returns whether the function is hidden, and its code is now to be changed. */
static ALWAYS_INLINE bool enter_by_action(uint64_t function, uint64_t stack_pointer,
                                          struct buffer_writer *writer)
{
    if (UNLIKELY(!action_is_known(writer->filter.table, function))) {
        enter_unknown_module(function, stack_pointer, writer);
        return false;
    }
    const unsigned action = action_of(writer->filter.table, function);
    struct thread_buffer *buffer = writer->buffer;

    if (action & ACTION_HIDDEN)
        return is_turn_to_change_code(writer, action);
    if (LIKELY(action == 0 && writer->filter.records_plain_calls) &&
        LIKELY(shadow_depth(buffer) <= SHADOW_FRAMES && !innermost_may_be_hidden(writer)) &&
        writer_try_stamp(writer, buffer, EVENT_ENTER, function))
        shadow_push(buffer, function, stack_pointer);
    else
        enter_shown(function, stack_pointer, writer, action);
    return false;
}

void enter_filtered(uint64_t function, uint64_t stack_pointer, struct buffer_writer *writer)
{
    if (enter_by_action(function, stack_pointer, writer) && CAN_PATCH_HOOKS)
        remove_hooks(writer, function, stack_pointer);
}

void enter_filtered_from_stub(uint64_t function, uint64_t stack_pointer,
                              struct buffer_writer *writer)
{
    if (enter_by_action(function, stack_pointer, writer))
        unpatch(writer, function);
}

static NOINLINE void exit_innermost(uint64_t function, uint32_t top, struct buffer_writer *writer)
{
    if (trigger_ends_calls(writer, top))
        return;
    record(writer, EVENT_EXIT, function, top);
    shadow_set_depth(writer->buffer, top);
}

static NOINLINE void exit_from_below(uint64_t function, struct buffer_writer *writer)
{
    end_hidden_calls(writer);
    const uint32_t depth = shadow_depth_after_exit(writer->buffer, function);
    if (depth < shadow_depth(writer->buffer) && !trigger_ends_calls(writer, depth)) {
        record(writer, EVENT_EXIT, function, depth);
        shadow_set_depth(writer->buffer, depth);
    }
}

void exit_filtered(uint64_t function, struct buffer_writer *writer)
{
    /* Read once: if the function has been hidden, a signal handler may end its call. */
    const uint32_t top = shadow_depth(writer->buffer) - 1;

    if (shadow_function(writer->buffer, top) != function) {
        if (!(action_of(writer->filter.table, function) & ACTION_HIDDEN))
            exit_from_below(function, writer);
    } else if (LIKELY(writer->filter.records_plain_calls && top >= writer->timed_depth) &&
               writer_try_stamp(writer, writer->buffer, EVENT_EXIT, function)) {
        shadow_set_depth(writer->buffer, top);
    } else {
        exit_innermost(function, top, writer);
    }
}

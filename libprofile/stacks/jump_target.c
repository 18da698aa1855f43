#include "libprofile/stacks/jump_target.h"

#include <string.h>

#include "libprofile/annotate/durations.h"
#include "libprofile/buffer/open_spans.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/buffer/subbuffers.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/stacks/parked_stacks.h"
#include "libprofile/stacks/skipped_calls.h"
#include "protocol/settings.h"

/* Any other value is the key of a fiber's stack. */
enum { OWN_STACK, NEW_FIBER };

static _Thread_local uint64_t running_on = OWN_STACK;

static uint64_t own_stack_key(void)
{
    return (uint64_t)&running_on;
}

/* A fiber's key is the stack pointer of its outermost call, which the next fiber on the same memory
 * is likely to share. */
static uint64_t present_key(struct thread_buffer *buffer, uint64_t stack_pointer)
{
    if (running_on == NEW_FIBER)
        running_on = shadow_depth(buffer) > 0 ? buffer->shadow[0].stack_pointer : stack_pointer;
    return running_on == OWN_STACK ? own_stack_key() : running_on;
}

static void run_on(struct buffer_writer *writer, uint64_t key, uint32_t depth)
{
    running_on = key == own_stack_key() ? OWN_STACK : key;
    writer->context.on_fiber = running_on != OWN_STACK;
    writer->unwound.depth = 0;
    writer->has_arguments = false; /* those are of the calls on the other stack */
    shadow_set_depth(writer->buffer, depth);
}

static uint32_t frames_at(uint32_t depth)
{
    return depth < SHADOW_FRAMES ? depth : SHADOW_FRAMES;
}

/* A fork wipes the writer, and the parent's tokens mean nothing to the child. */
static uint64_t token_of(const struct parked_stack *stack)
{
    return stack && stack->token && stack->writer->buffer ? stack->token : 0;
}

static uint64_t new_token(struct buffer_writer *writer)
{
    if (++writer->suspensions == 0)
        writer->suspensions++;
    return stack_token(writer->buffer_id, writer->suspensions);
}

static void suspend(struct buffer_writer *writer, uint64_t key)
{
    const uint32_t depth = shadow_depth(writer->buffer);
    struct parked_stack *stack = parked_stack_reserve(key, frames_at(depth));
    const uint64_t displaced = token_of(stack);
    const uint64_t token = stack && writer->config.categories ? new_token(writer) : 0;

    if (writer->config.categories) {
        writer_write(writer, EVENT_SUSPEND, token, NULL, 0);
        if (displaced)
            writer_write(writer, EVENT_DISCARD, displaced, NULL, 0);
    }
    if (stack) {
        *stack = (struct parked_stack){token, writer, stack->frames, depth, stack->capacity};
        if (depth > 0)
            memcpy(stack->frames, writer->buffer->shadow, frames_at(depth) * sizeof *stack->frames);
        parked_stack_publish(stack, key);
    }
    spans_forget(writer);
    run_on(writer, NEW_FIBER, 0);
}

/* Restores the frames of `stack` and releases it. It is NULL if the frames have been forgotten. */
static void resume(struct buffer_writer *writer, struct parked_stack *stack, uint64_t key)
{
    const struct thread_config *config = &writer->config;
    const uint64_t token = token_of(stack);

    if (config->categories)
        writer_write(writer, EVENT_RESUME, token, NULL, 0);
    spans_forget(writer);
    run_on(writer, key, stack ? stack->depth : 0);
    /* The frames are claimed before they are filled, as in shadow_push. */
    atomic_signal_fence(memory_order_seq_cst);
    if (stack && stack->depth > 0)
        memcpy(writer->buffer->shadow, stack->frames,
               frames_at(stack->depth) * sizeof *stack->frames);
    if (stack)
        parked_stack_release(stack);
    /* The manager may have missed the suspension, so a context tells it the open calls. */
    if (config->categories &&
        (!token || config->mode != MODE_STREAMING || config->overflow != OVERFLOW_WAIT)) {
        writer->needs_context = true;
        subbuffers_make_room(writer);
    }
}

struct jump_target jump_target_here(uint64_t stack_pointer)
{
    struct buffer_writer *writer = writer_prepare();

    if (!writer)
        return (struct jump_target){0};
    const uint32_t durations = writer->spans.duration_count;
    return (struct jump_target){present_key(writer->buffer, stack_pointer),
                                shadow_depth(writer->buffer),
                                writer->in_flight || writer->scratch_level,
                                durations < UINT16_MAX ? (uint16_t)durations : UINT16_MAX};
}

void jump_to_target(struct jump_target target, uint64_t stack_pointer)
{
    struct buffer_writer *writer = writer_prepare();

    if (!writer)
        return;
    if (!target.inside_hook)
        writer_abandon_interrupted_event();
    if (!target.stack)
        return;
    const uint64_t key = present_key(writer->buffer, stack_pointer);
    struct parked_stack *stack = key == target.stack ? NULL : parked_stack_take(target.stack);
    if (stack) {
        suspend(writer, key);
        resume(writer, stack, target.stack);
    }
    if (target.durations < UINT16_MAX)
        durations_unwind_to(writer, target.durations, target.depth);
    shadow_jump_to(writer, target.depth);
}

void jump_to_unknown(uint64_t stack_pointer)
{
    struct buffer_writer *writer = writer_prepare();

    if (!writer)
        return;
    writer_abandon_interrupted_event();
    suspend(writer, present_key(writer->buffer, stack_pointer));
}

void jump_to_suspended(struct jump_target target, uint64_t stack_pointer)
{
    struct buffer_writer *writer = writer_prepare();

    if (!writer)
        return;
    if (target.stack == present_key(writer->buffer, stack_pointer)) {
        jump_to_target(target, stack_pointer);
    } else {
        jump_to_unknown(stack_pointer);
        jump_arrived_at(target);
    }
}

void jump_arrived_at(struct jump_target target)
{
    struct buffer_writer *writer = writer_prepare();

    if (!writer || !target.stack)
        return;
    if (target.stack != (running_on == OWN_STACK ? own_stack_key() : running_on))
        resume(writer, parked_stack_take(target.stack), target.stack);
    shadow_unwind_to(writer, target.depth);
}

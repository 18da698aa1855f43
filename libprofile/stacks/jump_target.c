#include "libprofile/stacks/jump_target.h"

#include <string.h>

#include "libprofile/annotate/durations.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/buffer/subbuffers.h"
#include "libprofile/stacks/parked_stacks.h"
#include "protocol/settings.h"

/* Any other value is the key of a fiber's stack. */
enum { OWN_STACK, NEW_FIBER };

static _Thread_local uint64_t running_on = OWN_STACK;

static uint64_t own_stack_key(void)
{
    return (uint64_t)&running_on;
}

/* A fiber goes by its outermost call, which the next fiber on the same memory will likely share. */
static uint64_t present_key(struct thread_buffer *buffer, uint64_t stack_pointer)
{
    if (running_on == NEW_FIBER)
        running_on = shadow_depth(buffer) > 0 ? buffer->shadow[0].stack_pointer : stack_pointer;
    return running_on == OWN_STACK ? own_stack_key() : running_on;
}

static void run_on(struct recorder *recorder, uint64_t key, uint32_t depth)
{
    running_on = key == own_stack_key() ? OWN_STACK : key;
    recorder->context.on_fiber = running_on != OWN_STACK;
    shadow_set_depth(recorder->buffer, depth);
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

static uint64_t new_token(struct recorder *recorder)
{
    if (++recorder->suspensions == 0)
        recorder->suspensions++;
    return stack_token(recorder->buffer_id, recorder->suspensions);
}

static void suspend(struct recorder *recorder, uint64_t key)
{
    const uint32_t depth = shadow_depth(recorder->buffer);
    struct parked_stack *stack = parked_stack_reserve(key, frames_at(depth));
    const uint64_t displaced = token_of(stack);
    const uint64_t token = stack && recorder->config.categories ? new_token(recorder) : 0;

    if (recorder->config.categories) {
        recorder_write(recorder, EVENT_SUSPEND, token, NULL, 0);
        if (displaced)
            recorder_write(recorder, EVENT_DISCARD, displaced, NULL, 0);
    }
    if (stack) {
        *stack = (struct parked_stack){token, recorder, stack->frames, depth, stack->room};
        if (depth > 0)
            memcpy(stack->frames, recorder->buffer->shadow,
                   frames_at(depth) * sizeof *stack->frames);
        parked_stack_publish(stack, key);
    }
    spans_forget(recorder);
    run_on(recorder, NEW_FIBER, 0);
}

/* Takes over `stack`, which is NULL if the frames have been forgotten. */
static void resume(struct recorder *recorder, struct parked_stack *stack, uint64_t key)
{
    const struct thread_config *config = &recorder->config;
    const uint64_t token = token_of(stack);

    if (config->categories)
        recorder_write(recorder, EVENT_RESUME, token, NULL, 0);
    spans_forget(recorder);
    run_on(recorder, key, stack ? stack->depth : 0);
    /* The frames are claimed before they are filled, as in shadow_push. */
    atomic_signal_fence(memory_order_seq_cst);
    if (stack && stack->depth > 0)
        memcpy(recorder->buffer->shadow, stack->frames,
               frames_at(stack->depth) * sizeof *stack->frames);
    if (stack)
        parked_stack_release(stack);
    /* The manager may never see the suspension. */
    if (config->categories &&
        (!token || config->mode != MODE_STREAMING || config->overflow != OVERFLOW_WAIT)) {
        recorder->owes_context = true;
        subbuffers_make_room(recorder);
    }
}

struct bookmark bookmark_here(uint64_t stack_pointer)
{
    struct recorder *recorder = recorder_prepare();

    if (!recorder)
        return (struct bookmark){0};
    const uint32_t durations = recorder->spans.duration_count;
    return (struct bookmark){present_key(recorder->buffer, stack_pointer),
                             shadow_depth(recorder->buffer), recorder->in_flight != 0,
                             durations < UINT16_MAX ? (uint16_t)durations : UINT16_MAX};
}

void bookmark_go_to(struct bookmark bookmark, uint64_t stack_pointer)
{
    struct recorder *recorder = recorder_prepare();

    if (!recorder)
        return;
    if (!bookmark.inside_hook)
        recorder_abandon_interrupted_event();
    if (!bookmark.stack)
        return;
    const uint64_t key = present_key(recorder->buffer, stack_pointer);
    struct parked_stack *stack = key == bookmark.stack ? NULL : parked_stack_take(bookmark.stack);
    if (stack) {
        suspend(recorder, key);
        resume(recorder, stack, bookmark.stack);
    }
    if (bookmark.durations < UINT16_MAX)
        durations_unwind_to(recorder, bookmark.durations, bookmark.depth);
    shadow_jump_to(recorder, bookmark.depth);
}

void bookmark_leave(uint64_t stack_pointer)
{
    struct recorder *recorder = recorder_prepare();

    if (!recorder)
        return;
    recorder_abandon_interrupted_event();
    suspend(recorder, present_key(recorder->buffer, stack_pointer));
}

void bookmark_arrive(struct bookmark bookmark)
{
    struct recorder *recorder = recorder_prepare();

    if (!recorder || !bookmark.stack)
        return;
    if (bookmark.stack != (running_on == OWN_STACK ? own_stack_key() : running_on))
        resume(recorder, parked_stack_take(bookmark.stack), bookmark.stack);
    shadow_unwind_to(recorder, bookmark.depth);
}

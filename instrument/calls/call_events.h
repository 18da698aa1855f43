/* The one interface for a function's entry and exit, whatever reports them. Everything behind it
 * (the shadow stack, filters, triggers, jumps and fibers) serves every source.
 *
 * This is the hot path. Both functions are inlined into their source, with `source` a constant.
 * They handle the two common cases in a straight line: recording on the cycle counter, and not
 * recording. Every other case leaves by a tail call.
 *
 * They run on the thread that makes the call, are safe in a signal handler, and keep errno. They
 * follow the C calling convention, but change no vector register (see arch/stub_hooks.h). */
#ifndef INSTRUMENT_CALLS_CALL_EVENTS_H
#define INSTRUMENT_CALLS_CALL_EVENTS_H

#include "instrument/calls/filtered_calls.h"
#include "instrument/calls/slow_calls.h"
#include "instrument/calls/timed_calls.h"
#include "libprofile/buffer/shadow_stack.h"
#include "libprofile/process/thread_writer.h"

/* The source decides what `stack_pointer` is. It always lies within the function's frame. */
enum call_source {
    /* A hook of -finstrument-functions. The stack pointer is the function's at the call of the
     * hook. Inlined functions share their caller's, and it may differ between entry and exit. */
    CALL_FROM_HOOK,
    /* A stub that a patched function jumps to. The stack pointer is the same at the entry and the
     * exit, and no other open call has it. Nothing is read from the stack. */
    CALL_FROM_STUB,
};

/* Keeps the compiler from ending one case with a jump into the other. */
#define KEEP_OWN_ENDING() __asm__ volatile("")

/* The writer's private copy of the hook mode is tested too. The program could overwrite the shared
 * one, and only the private one proves that the table of actions is mapped. */
static ALWAYS_INLINE bool has_hook_mode(const struct buffer_writer *writer,
                                        struct thread_buffer *buffer, enum hook_mode hook_mode)
{
    return buffer && writer->hook_mode == hook_mode && hook_mode_of(buffer) == hook_mode;
}

static ALWAYS_INLINE bool has_actions(const struct buffer_writer *writer,
                                      struct thread_buffer *buffer)
{
    return has_hook_mode(writer, buffer, HOOK_MODE_FILTERED) ||
           has_hook_mode(writer, buffer, HOOK_MODE_TIMED);
}

/* Returns `stack_pointer`. A hook's is computed again where it is used, or gcc would spend an
 * instruction on keeping it in a register. So call_enter must be inlined into the hook itself. */
static ALWAYS_INLINE uint64_t at_use(enum call_source source, uint64_t stack_pointer)
{
    return source == CALL_FROM_HOOK ? CALLER_STACK_POINTER() : stack_pointer;
}

/* A call that has lost its exit, to a jump that no hook saw, shows when a stub reports an entry
 * that is not below it on the stack. */
static ALWAYS_INLINE bool is_nested(enum call_source source, struct thread_buffer *buffer,
                                    uint64_t stack_pointer)
{
    if (source == CALL_FROM_HOOK)
        return true;
    const uint32_t top = shadow_depth(buffer) - 1;
    return UNLIKELY(top >= SHADOW_FRAMES) ||
           LIKELY(stack_pointer < buffer->shadow[top].stack_pointer);
}

/* `function` is the address at which the function starts. */
static ALWAYS_INLINE void call_enter(enum call_source source, uint64_t function,
                                     uint64_t stack_pointer)
{
    ensure_writer_is_readable();
    struct buffer_writer *writer = this_writer;
    struct thread_buffer *buffer = writer->buffer;
    const uint32_t hook_mode = LIKELY(buffer) ? hook_mode_of(buffer) : HOOK_MODE_STALE;

    if (LIKELY(hook_mode == HOOK_MODE_SHADOW) && is_nested(source, buffer, stack_pointer)) {
        shadow_push(buffer, function, at_use(source, stack_pointer));
    } else if (LIKELY(hook_mode == HOOK_MODE_FAST) && is_nested(source, buffer, stack_pointer) &&
               writer_try_stamp(writer, buffer, EVENT_ENTER, function)) {
        shadow_push(buffer, function, at_use(source, stack_pointer));
        KEEP_OWN_ENDING();
    } else if (source == CALL_FROM_STUB) {
        if (has_actions(writer, buffer) && is_nested(source, buffer, stack_pointer))
            enter_filtered_from_stub(function, stack_pointer, writer);
        else
            enter_slow_from_stub(function, stack_pointer);
    } else if (has_hook_mode(writer, buffer, HOOK_MODE_TIMED)) {
        enter_timed(function, at_use(source, stack_pointer), writer);
    } else if (has_hook_mode(writer, buffer, HOOK_MODE_FILTERED)) {
        enter_filtered(function, at_use(source, stack_pointer), writer);
    } else {
        enter_slow(function, at_use(source, stack_pointer));
    }
}

/* Whether the call is on top of the shadow stack. Sets `*top` to the index there. */
static ALWAYS_INLINE bool is_innermost(enum call_source source, struct thread_buffer *buffer,
                                       uint64_t function, uint64_t stack_pointer, uint32_t *top)
{
    *top = shadow_depth(buffer) - 1;
    return LIKELY(*top < SHADOW_FRAMES) && LIKELY(buffer->shadow[*top].function == function) &&
           (source == CALL_FROM_HOOK ||
            LIKELY(buffer->shadow[*top].stack_pointer == stack_pointer));
}

static ALWAYS_INLINE void pop(enum call_source source, struct thread_buffer *buffer, uint32_t top)
{
    shadow_set_depth(buffer, top);
    if (source == CALL_FROM_STUB)
        shadow_clear_frame(buffer, top);
}

static ALWAYS_INLINE void exit_from_stub_with_actions(uint64_t function, uint64_t stack_pointer,
                                                      struct buffer_writer *writer)
{
    struct thread_buffer *buffer = writer->buffer;
    uint32_t top;

    if (!is_innermost(CALL_FROM_STUB, buffer, function, stack_pointer, &top)) {
        if (!(action_of(writer->filter.table, function) & ACTION_HIDDEN))
            exit_by_stack_pointer(function, stack_pointer);
    } else if (LIKELY(writer->filter.records_plain_calls && top >= writer->timed_depth) &&
               writer_try_stamp(writer, buffer, EVENT_EXIT, function)) {
        pop(CALL_FROM_STUB, buffer, top);
    } else {
        exit_by_stack_pointer(function, stack_pointer);
    }
}

/* Ends the innermost open call of `function`, and any calls above it that lost their exits. From a
 * stub, the call must have that stack pointer too. An exit that has no entry ends nothing. */
static ALWAYS_INLINE void call_exit(enum call_source source, uint64_t function,
                                    uint64_t stack_pointer)
{
    ensure_writer_is_readable();
    struct buffer_writer *writer = this_writer;
    struct thread_buffer *buffer = writer->buffer;
    /* The mode comes first, since before relocation nothing else in the buffer can be read. */
    const uint32_t hook_mode = LIKELY(buffer) ? hook_mode_of(buffer) : HOOK_MODE_STALE;
    uint32_t top;

    if (LIKELY(hook_mode == HOOK_MODE_SHADOW) &&
        is_innermost(source, buffer, function, stack_pointer, &top)) {
        pop(source, buffer, top);
    } else if (LIKELY(hook_mode == HOOK_MODE_FAST) &&
               is_innermost(source, buffer, function, stack_pointer, &top) &&
               writer_try_stamp(writer, buffer, EVENT_EXIT, function)) {
        pop(source, buffer, top);
        KEEP_OWN_ENDING();
    } else if (source == CALL_FROM_STUB) {
        if (has_actions(writer, buffer))
            exit_from_stub_with_actions(function, stack_pointer, writer);
        else
            exit_by_stack_pointer(function, stack_pointer);
    } else if (has_hook_mode(writer, buffer, HOOK_MODE_TIMED)) {
        exit_timed(function, writer);
    } else if (has_hook_mode(writer, buffer, HOOK_MODE_FILTERED)) {
        exit_filtered(function, writer);
    } else {
        exit_slow(function);
    }
}

#endif

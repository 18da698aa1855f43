/* The calls that a thread is inside. It is kept even while nothing is recorded, so that whenever
 * recording begins the open calls have their names.
 *
 * A hook writes its event first and changes the stack after, so that a context written on the way
 * describes the moment before that event. */
#ifndef LIBPROFILE_BUFFER_SHADOW_STACK_H
#define LIBPROFILE_BUFFER_SHADOW_STACK_H

#include "libprofile/buffer/buffer_writer.h"

static ALWAYS_INLINE uint32_t shadow_depth(struct thread_buffer *buffer)
{
    return atomic_load_explicit(&buffer->depth, memory_order_relaxed);
}

static ALWAYS_INLINE void shadow_set_depth(struct thread_buffer *buffer, uint32_t depth)
{
    atomic_store_explicit(&buffer->depth, depth, memory_order_relaxed);
}

/* Returns 0 if the frame is too deep to be remembered, or is -1, the top of an empty stack. */
static ALWAYS_INLINE uint64_t shadow_function(const struct thread_buffer *buffer, uint32_t frame)
{
    return LIKELY(frame < SHADOW_FRAMES) ? buffer->shadow[frame].function : 0;
}

static ALWAYS_INLINE void shadow_push(struct thread_buffer *buffer, uint64_t function,
                                      uint64_t stack_pointer)
{
    uint32_t depth = shadow_depth(buffer);

    /* The frame is claimed before it is filled, or a signal handler's calls would overwrite it. */
    shadow_set_depth(buffer, depth + 1);
    atomic_signal_fence(memory_order_seq_cst);
    if (LIKELY(depth < SHADOW_FRAMES)) {
        buffer->shadow[depth].function = function;
        atomic_signal_fence(memory_order_seq_cst); /* two plain stores beat one from a vector */
        buffer->shadow[depth].stack_pointer = stack_pointer;
    }
}

/* A signal handler may find a frame claimed but not yet filled. It must not take what is left there
 * for a call that has lost its exit, so a stub's exit and a jump leave a stack pointer above all
 * others. */
static ALWAYS_INLINE void shadow_clear_frame(struct thread_buffer *buffer, uint32_t frame)
{
    atomic_signal_fence(memory_order_seq_cst);
    buffer->shadow[frame].stack_pointer = UINT64_MAX;
}

/* The depth after leaving `function`. If it is not on top, a jump that we did not see skipped the
 * calls above it; if it is nowhere, it was entered before we were there to see. */
static inline uint32_t shadow_depth_after_exit(struct thread_buffer *buffer, uint64_t function)
{
    const uint32_t depth = shadow_depth(buffer);

    if (depth > SHADOW_FRAMES)
        return depth - 1;
    for (uint32_t frame = depth; frame-- > 0;)
        if (buffer->shadow[frame].function == function)
            return frame;
    return depth;
}

/* The depth without the innermost calls whose stack pointer is below `limit`. */
static inline uint32_t shadow_depth_above(struct thread_buffer *buffer, uint64_t limit)
{
    uint32_t depth = shadow_depth(buffer);

    if (depth > SHADOW_FRAMES && buffer->shadow[SHADOW_FRAMES - 1].stack_pointer < limit)
        depth = SHADOW_FRAMES;
    while (depth > 0 && depth <= SHADOW_FRAMES && buffer->shadow[depth - 1].stack_pointer < limit)
        depth--;
    return depth;
}

#endif

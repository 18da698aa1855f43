/* How much of a thread's shadow stack the filters let the trace show. A running thread works that
 * out for itself, and the manager does so for an idle one, so both use these functions.
 *
 * Any `depth` is safe: frames past SHADOW_FRAMES are never read. */
#ifndef PROTOCOL_SHOWN_DEPTH_H
#define PROTOCOL_SHOWN_DEPTH_H

#include "protocol/actions.h"
#include "protocol/layout.h"

/* How many of the `depth` open calls lie outside the outermost call that ONLY names. Those were
 * open before ONLY came into force, and DEPTH does not count them. It is 0 without ONLY. */
static inline uint32_t depth_outside_only(const struct action_table *table,
                                          const struct thread_buffer *buffer, uint32_t depth)
{
    if (!table->policy.only)
        return 0;
    for (uint32_t frame = 0; frame < depth && frame < SHADOW_FRAMES; frame++)
        if (action_of(table, buffer->shadow[frame].function) & ACTION_ONLY)
            return frame;
    return depth;
}

/* How many of the `depth` open calls DEPTH shows. A `depth_limit` of 0 shows them all. */
static inline uint32_t depth_within_limit(uint32_t depth, uint32_t outside_depth,
                                          uint32_t depth_limit)
{
    const uint32_t limit = outside_depth + depth_limit;

    return __builtin_expect(!depth_limit, 1) || depth < limit ? depth : limit;
}

/* Whether the innermost of the `depth` open calls is of a function that has been hidden since. */
static inline bool innermost_is_hidden(const struct action_table *table,
                                       const struct thread_buffer *buffer, uint32_t depth)
{
    return depth - 1 < SHADOW_FRAMES &&
           action_of(table, buffer->shadow[depth - 1].function) & ACTION_HIDDEN;
}

/* How many of the `depth` open calls the thread would show if it ran a hook now. */
static inline uint32_t idle_shown_depth(const struct action_table *table,
                                        const struct thread_buffer *buffer, uint32_t depth)
{
    while (innermost_is_hidden(table, buffer, depth))
        depth--;
    return depth_within_limit(depth, depth_outside_only(table, buffer, depth),
                              table->policy.depth_limit);
}

#endif

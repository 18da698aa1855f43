/* The shadow frames of the stacks that no thread is running on.
 *
 * Nothing tells us that a fiber is over: most just switch away for good. So a stack goes by an
 * address within it, its key, and is known to be dead when another comes with the same key. Safe
 * on any thread, without a lock. */
#ifndef LIBPROFILE_STACKS_PARKED_STACKS_H
#define LIBPROFILE_STACKS_PARKED_STACKS_H

#include "libprofile/buffer/buffer_writer.h"

struct parked_stack {
    uint64_t token; /* under which the manager has its track; 0 if it has none */
    const struct buffer_writer *writer; /* of that token */
    struct shadow_frame *frames;
    uint32_t depth, capacity;
};

/* An entry with room for the frames, for the caller to fill in and pass to parked_stack_publish;
 * NULL if there is no memory. If it has a token, that is of a stack which this one displaces. */
struct parked_stack *parked_stack_reserve(uint64_t key, uint32_t frames);
void parked_stack_publish(struct parked_stack *stack, uint64_t key);

/* The entry for the key, if any. It is the caller's until parked_stack_release. */
struct parked_stack *parked_stack_take(uint64_t key);
void parked_stack_release(struct parked_stack *stack);

#endif

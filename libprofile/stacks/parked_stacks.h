/* The shadow frames of the stacks that no thread is running on.
 *
 * Nothing tells us that a fiber has ended, since most just switch away for good. So a stack is
 * identified by an address within it, its key, and is known to be dead when another stack is parked
 * with the same key. These functions are safe on any thread, and take no lock. */
#ifndef LIBPROFILE_STACKS_PARKED_STACKS_H
#define LIBPROFILE_STACKS_PARKED_STACKS_H

#include "libprofile/buffer/buffer_writer.h"

struct parked_stack {
    uint64_t token; /* the manager keeps its track under this; 0 if it has none */
    const struct buffer_writer *writer; /* the writer that issued the token */
    struct shadow_frame *frames;
    uint32_t depth, capacity;
};

/* Returns an entry with room for the frames, or NULL if there is no memory. The caller fills it in
 * and passes it to parked_stack_publish. If it still has a token, that belongs to the stack that it
 * displaces. */
struct parked_stack *parked_stack_reserve(uint64_t key, uint32_t frames);
void parked_stack_publish(struct parked_stack *stack, uint64_t key);

/* Returns the entry for the key, or NULL. The caller owns it until parked_stack_release. */
struct parked_stack *parked_stack_take(uint64_t key);
void parked_stack_release(struct parked_stack *stack);

#endif

/* Transfers of control other than calls and returns. A jump target is a place to come back to: a
 * stack, and a depth on it. Going to a target on the same stack is a jump, which ends the calls
 * above it. Going to one on another stack is a switch of fibers, which parks the calls that it
 * leaves.
 *
 * Each function acts on the calling thread. `stack_pointer` is that of the program's frame. */
#ifndef LIBPROFILE_STACKS_JUMP_TARGET_H
#define LIBPROFILE_STACKS_JUMP_TARGET_H

#include <stdbool.h>
#include <stdint.h>

struct jump_target {
    uint64_t stack; /* the stack's key (see parked_stacks.h); 0 if the target is not valid */
    uint32_t depth;
    bool inside_hook;   /* it is in a signal handler that has interrupted a hook */
    uint16_t durations; /* how many are open; UINT16_MAX for that many or more */
};

/* Returns the present place, or a zeroed target if the thread is not traced. */
struct jump_target jump_target_here(uint64_t stack_pointer);

/* Call this just before the thread goes to the target. */
void jump_to_target(struct jump_target target, uint64_t stack_pointer);

/* The same for a target at which a fiber was suspended. It is a switch even if the fiber's frames
 * have been forgotten. */
void jump_to_suspended(struct jump_target target, uint64_t stack_pointer);

/* Call this before a switch whose destination is not known. Until jump_arrived_at says otherwise,
 * calls are taken to be those of a new fiber. */
void jump_to_unknown(uint64_t stack_pointer);
/* Call this when the thread is back at the target, or leaves a fiber for good to go there. */
void jump_arrived_at(struct jump_target target);

#endif

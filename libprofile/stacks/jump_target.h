/* Control that goes elsewhere than by call and return. A bookmark is a place to come back to: a
 * stack, and a depth on it. Going to one on the same stack is a jump, which ends the calls above
 * it; going to one on another is a switch of fibers, which parks the calls that it leaves. */
#ifndef LIBPROFILE_STACKS_JUMP_TARGET_H
#define LIBPROFILE_STACKS_JUMP_TARGET_H

#include <stdbool.h>
#include <stdint.h>

struct jump_target {
    uint64_t stack; /* its key (see parked_stacks.h); 0 for a bookmark that leads nowhere */
    uint32_t depth;
    bool inside_hook;   /* it is in a signal handler that has interrupted a hook */
    uint16_t durations; /* that are open; UINT16_MAX for that many or more */
};

/* `stack_pointer` is that of the program's frame. */
struct jump_target jump_target_here(uint64_t stack_pointer);

/* Just before the thread goes there. */
void jump_to_target(struct jump_target target, uint64_t stack_pointer);

/* For a switch whose other end is not known. Until jump_arrived_at says otherwise, calls are taken
 * to be those of a new fiber. */
void jump_to_unknown(uint64_t stack_pointer);
void jump_arrived_at(struct jump_target target);

#endif

/* What is known of a thread of another process at one instant. */
#ifndef MANAGER_UNWIND_SAMPLED_THREAD_H
#define MANAGER_UNWIND_SAMPLED_THREAD_H

#include <string.h>

#include "manager/arch/registers.h"

struct sampled_thread {
    uint64_t registers[REGISTER_COUNT];
    uint64_t stack_start; /* the address of the first byte of `stack` */
    const uint8_t *stack; /* a copy of its innermost part */
    size_t stack_size;
};

/* Returns false if the word is not in the copy. */
static inline bool sampled_thread_read(const struct sampled_thread *state, uint64_t address,
                                       uint64_t *word)
{
    const uint64_t offset = address - state->stack_start;

    if (offset >= state->stack_size || state->stack_size - offset < sizeof *word)
        return false;
    memcpy(word, state->stack + offset, sizeof *word);
    return true;
}

#endif

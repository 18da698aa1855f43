/* The x86-64 side of instrument/arch/frames.h. */
#ifndef INSTRUMENT_ARCH_X86_64_FRAMES_H
#define INSTRUMENT_ARCH_X86_64_FRAMES_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

enum { CAN_PATCH_HOOKS = true };

static inline uint64_t hook_return_address(uint64_t stack_pointer)
{
    return ((const uint64_t *)stack_pointer)[-1];
}

static inline uint64_t context_stack_pointer(const ucontext_t *context)
{
    return (uint64_t)context->uc_mcontext.gregs[REG_RSP];
}

#endif

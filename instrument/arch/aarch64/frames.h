/* The aarch64 side of instrument/arch/frames.h. */
#ifndef INSTRUMENT_ARCH_AARCH64_FRAMES_H
#define INSTRUMENT_ARCH_AARCH64_FRAMES_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

enum { CAN_PATCH_HOOKS = false };

static inline uint64_t hook_return_address(uint64_t stack_pointer)
{
    (void)stack_pointer;
    return 0;
}

static inline uint64_t context_stack_pointer(const ucontext_t *context)
{
    return context->uc_mcontext.sp;
}

#endif

/* The aarch64 side of instrument/arch/frames.h. */
#ifndef INSTRUMENT_ARCH_AARCH64_FRAMES_H
#define INSTRUMENT_ARCH_AARCH64_FRAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

enum { CAN_PATCH_HOOKS = false };

/* The gap between the link register and the stack pointer. The mask has no word to spare: from
 * glibc 2.41 on, its fourth is the pointer of the guarded control stack. */
enum { JUMP_BUFFER_SPARE_WORD = 96 };

/* The end of the space for extensions, of which glibc fills less than a quarter. */
enum { CONTEXT_SPARE_OFFSET = sizeof(ucontext_t) - CONTEXT_SPARE_BYTES };

static inline uint64_t hook_return_address(uint64_t stack_pointer)
{
    (void)stack_pointer;
    return 0;
}

static inline uint64_t context_stack_pointer(const ucontext_t *context)
{
    return context->uc_mcontext.sp;
}

static inline void context_set_fiber_registers(ucontext_t *context, void (*function)(void))
{
    context->uc_mcontext.regs[20] = (uint64_t)function;
    context->uc_mcontext.regs[21] = (uint64_t)context->uc_link;
}

#endif

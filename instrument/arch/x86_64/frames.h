/* The x86-64 side of instrument/arch/frames.h. */
#ifndef INSTRUMENT_ARCH_X86_64_FRAMES_H
#define INSTRUMENT_ARCH_X86_64_FRAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

enum { CAN_PATCH_HOOKS = true };

/* The fourth word of the mask. The first is the kernel's signals, the second is reserved for more,
 * and the third is the pointer of the hardware's shadow stack. */
enum { JUMP_BUFFER_SPARE_WORD = 96 };

enum { CONTEXT_SPARE_OFFSET = offsetof(ucontext_t, uc_mcontext.__reserved1) };

static inline uint64_t hook_return_address(uint64_t stack_pointer)
{
    return ((const uint64_t *)stack_pointer)[-1];
}

static inline uint64_t context_stack_pointer(const ucontext_t *context)
{
    return (uint64_t)context->uc_mcontext.gregs[REG_RSP];
}

static inline void context_set_fiber_registers(ucontext_t *context, void (*function)(void))
{
    context->uc_mcontext.gregs[REG_R12] = (greg_t)function;
    context->uc_mcontext.gregs[REG_R13] = (greg_t)context->uc_link;
}

#endif

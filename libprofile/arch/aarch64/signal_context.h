/* The aarch64 side of libprofile/arch/signal_context.h. */
#ifndef LIBPROFILE_ARCH_AARCH64_SIGNAL_CONTEXT_H
#define LIBPROFILE_ARCH_AARCH64_SIGNAL_CONTEXT_H

enum { SIGNAL_RETURN_FLAG = 0 };

#define SIGNAL_RETURN_CODE "brk #0\n"

static inline struct interrupted_registers registers_in(const ucontext_t *context)
{
    const mcontext_t *saved = &context->uc_mcontext;

    return (struct interrupted_registers){saved->pc, saved->sp, saved->regs[29], saved->regs[30]};
}

#endif

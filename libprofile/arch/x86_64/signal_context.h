/* The x86-64 side of libprofile/arch/signal_context.h. */
#ifndef LIBPROFILE_ARCH_X86_64_SIGNAL_CONTEXT_H
#define LIBPROFILE_ARCH_X86_64_SIGNAL_CONTEXT_H

enum { SIGNAL_RETURN_FLAG = 0x04000000 };

#define SIGNAL_RETURN_CODE ".cfi_undefined %rip\n movq $15, %rax\n syscall\n"

static inline struct interrupted_registers registers_in(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;

    return (struct interrupted_registers){
        (uint64_t)registers[REG_RIP], (uint64_t)registers[REG_RSP], (uint64_t)registers[REG_RBP]};
}

#endif

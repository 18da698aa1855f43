/* The x86-64 side of libprofile/arch/stack_switch.h. */
#ifndef LIBPROFILE_ARCH_X86_64_STACK_SWITCH_H
#define LIBPROFILE_ARCH_X86_64_STACK_SWITCH_H

/* clang-format off */
#define CALL_ON_STACK_CODE                                                                         \
    "push %rbp\n .cfi_adjust_cfa_offset 8\n .cfi_rel_offset %rbp, 0\n"                             \
    "mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"                                                \
    "mov %rdx, %rsp\n"                                                                             \
    "call *%rsi\n"                                                                                 \
    "leave\n .cfi_def_cfa %rsp, 8\n .cfi_restore %rbp\n"                                           \
    "ret\n"
/* clang-format on */

#endif

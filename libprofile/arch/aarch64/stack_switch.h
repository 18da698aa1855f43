/* The aarch64 side of libprofile/arch/stack_switch.h. */
#ifndef LIBPROFILE_ARCH_AARCH64_STACK_SWITCH_H
#define LIBPROFILE_ARCH_AARCH64_STACK_SWITCH_H

/* clang-format off */
#define CALL_ON_STACK_CODE                                                                         \
    "stp x29, x30, [sp, #-16]!\n .cfi_adjust_cfa_offset 16\n"                                      \
    ".cfi_rel_offset x29, 0\n .cfi_rel_offset x30, 8\n"                                            \
    "mov x29, sp\n .cfi_def_cfa_register x29\n"                                                    \
    "mov sp, x2\n"                                                                                 \
    "blr x1\n"                                                                                     \
    "mov sp, x29\n .cfi_def_cfa_register sp\n"                                                     \
    "ldp x29, x30, [sp], #16\n .cfi_adjust_cfa_offset -16\n"                                       \
    ".cfi_restore x29\n .cfi_restore x30\n"                                                        \
    "ret\n"
/* clang-format on */

#endif

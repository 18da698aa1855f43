/* The aarch64 side of instrument/arch/assembly.h. Include that header, not this one. */
#ifndef INSTRUMENT_ARCH_AARCH64_ASSEMBLY_H
#define INSTRUMENT_ARCH_AARCH64_ASSEMBLY_H

#include <sys/syscall.h>

/* Two arguments, the link register and padding. */
enum { TRAMPOLINE_FRAME_BYTES = 32 };

/* clang-format off */
#define TRAMPOLINE_CODE(before)                                                                    \
    "hint #34\n" /* bti c */                                                                       \
    "stp x0, x1, [sp, #-32]!\n"                                                                    \
    ".cfi_adjust_cfa_offset 32\n"                                                                  \
    "str x30, [sp, #16]\n"                                                                         \
    ".cfi_rel_offset x30, 16\n"                                                                    \
    "bl " #before "\n"                                                                             \
    "mov x16, x0\n"                                                                                \
    "ldr x30, [sp, #16]\n"                                                                         \
    ".cfi_restore x30\n"                                                                           \
    "ldp x0, x1, [sp], #32\n"                                                                      \
    ".cfi_adjust_cfa_offset -32\n"                                                                 \
    "br x16\n"

#define LOADER_TRAMPOLINE_CODE(before)                                                             \
    "hint #34\n" /* bti c */                                                                       \
    "stp x0, x1, [sp, #-32]!\n .cfi_adjust_cfa_offset 32\n"                                        \
    "stp x2, x30, [sp, #16]\n .cfi_rel_offset x30, 24\n"                                           \
    "mov x3, x30\n"                                                                                \
    "bl " #before "\n"                                                                             \
    "mov x16, x0\n"                                                                                \
    "ldp x2, x30, [sp, #16]\n .cfi_restore x30\n"                                                  \
    "ldp x0, x1, [sp], #32\n .cfi_adjust_cfa_offset -32\n"                                         \
    "br x16\n"

#define THUNKS_CODE(table)                                                                         \
    ".set .Lelement, 0\n"                                                                          \
    ".rept " NUMBER(THUNK_COUNT) "\n"                                                              \
    "0: hint #34\n" /* bti c */                                                                    \
    "adrp x5, " #table " + .Lelement\n"                                                            \
    "add x5, x5, :lo12:" #table " + .Lelement\n"                                                   \
    "ldr x16, [x5]\n"                                                                              \
    "br x16\n"                                                                                     \
    ".org 0b + " NUMBER(THUNK_BYTES) "\n"                                                          \
    ".set .Lelement, .Lelement + " NUMBER(THUNK_ELEMENT_BYTES) "\n"                                \
    ".endr\n"

#define MAKECONTEXT_CODE                                                                           \
    "hint #34\n" /* bti c */                                                                       \
    "stp x0, x1, [sp, #-80]!\n .cfi_adjust_cfa_offset 80\n"                                        \
    "stp x2, x3, [sp, #16]\n stp x4, x5, [sp, #32]\n stp x6, x7, [sp, #48]\n"                      \
    "str x30, [sp, #64]\n .cfi_rel_offset x30, 64\n"                                               \
    "add x1, sp, #8\n"                                                                             \
    "bl before_makecontext\n"                                                                      \
    "mov x16, x0\n"                                                                                \
    "ldr x30, [sp, #64]\n .cfi_restore x30\n"                                                      \
    "ldp x2, x3, [sp, #16]\n ldp x4, x5, [sp, #32]\n ldp x6, x7, [sp, #48]\n"                      \
    "ldp x0, x1, [sp], #80\n .cfi_adjust_cfa_offset -80\n"                                         \
    "br x16\n"

#define FIBER_START_CODE                                                                           \
    ".cfi_undefined x30\n"                                                                         \
    "hint #34\n" /* bti c */                                                                       \
    "mov x22, x30\n"                                                                               \
    "blr x20\n"                                                                                    \
    "mov x0, x21\n"                                                                                \
    "bl after_fiber\n"                                                                             \
    "mov x30, x22\n"                                                                               \
    "ret\n"

#define VFORK_CODE                                                                                 \
    "hint #34\n" /* bti c */                                                                       \
    "str x30, [sp, #-16]!\n .cfi_adjust_cfa_offset 16\n .cfi_rel_offset x30, 0\n"                  \
    "bl before_vfork\n"                                                                            \
    "ldr x30, [sp], #16\n .cfi_adjust_cfa_offset -16\n .cfi_restore x30\n"                         \
    "mov x9, x0\n"                                                                                 \
    "mov x0, #0x4111\n" /* CLONE_VM | CLONE_VFORK | SIGCHLD */                                     \
    "mov x1, sp\n"                                                                                 \
    "mov x8, #" NUMBER(SYS_clone) "\n"                                                             \
    "svc 0\n"                                                                                      \
    "mov x1, x9\n"                                                                                 \
    "b after_vfork\n"
/* clang-format on */

#endif

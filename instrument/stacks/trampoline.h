/* A hook for a function that must see its caller's own frame, such as one that returns twice.
 *
 *     TRAMPOLINE(setjmp, before_setjmp)(jmp_buf buffer) { ...; return real_address(...); }
 *
 * exports `setjmp`, which calls `before_setjmp` with its first two arguments and then jumps, with
 * those and the stack as they were, to the address that it returned. */
#ifndef INSTRUMENT_STACKS_TRAMPOLINE_H
#define INSTRUMENT_STACKS_TRAMPOLINE_H

#include "libprofile/sys/compiler.h"

/* In `before`: the stack pointer of the program's frame. */
#define TRAMPOLINE_STACK_POINTER() (CALLER_STACK_POINTER() + 32)

/* clang-format off */
#if defined(__x86_64__)
#define TRAMPOLINE_CODE(before)                                                                    \
    "endbr64\n"                                                                                    \
    "sub $24, %rsp\n"                                                                              \
    ".cfi_adjust_cfa_offset 24\n"                                                                  \
    "mov %rdi, (%rsp)\n"                                                                           \
    "mov %rsi, 8(%rsp)\n"                                                                          \
    "call " #before "\n"                                                                           \
    "mov (%rsp), %rdi\n"                                                                           \
    "mov 8(%rsp), %rsi\n"                                                                          \
    "add $24, %rsp\n"                                                                              \
    ".cfi_adjust_cfa_offset -24\n"                                                                 \
    "jmp *%rax\n"
#else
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
#endif

#define TRAMPOLINE(name, before)                                                                   \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl " #name "\n"                                                                   \
            ".type " #name ", %function\n"                                                         \
            ".p2align 4\n"                                                                         \
            #name ":\n"                                                                            \
            ".cfi_startproc\n"                                                                     \
            TRAMPOLINE_CODE(before)                                                                \
            ".cfi_endproc\n"                                                                       \
            ".size " #name ", . - " #name "\n"                                                     \
            ".popsection\n");                                                                      \
    static __attribute__((used)) void *before
/* clang-format on */

#endif

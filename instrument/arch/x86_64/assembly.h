/* The x86-64 side of instrument/arch/assembly.h. Include that header, not this one. */
#ifndef INSTRUMENT_ARCH_X86_64_ASSEMBLY_H
#define INSTRUMENT_ARCH_X86_64_ASSEMBLY_H

#include <sys/syscall.h>

/* The return address, two arguments and padding. */
enum { TRAMPOLINE_FRAME_BYTES = 32 };

/* clang-format off */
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

#define LOADER_TRAMPOLINE_CODE(before)                                                             \
    "endbr64\n"                                                                                    \
    "sub $24, %rsp\n .cfi_adjust_cfa_offset 24\n"                                                  \
    "mov %rdi, (%rsp)\n mov %rsi, 8(%rsp)\n mov %rdx, 16(%rsp)\n"                                  \
    "mov 24(%rsp), %rcx\n"                                                                         \
    "call " #before "\n"                                                                           \
    "mov (%rsp), %rdi\n mov 8(%rsp), %rsi\n mov 16(%rsp), %rdx\n"                                  \
    "add $24, %rsp\n .cfi_adjust_cfa_offset -24\n"                                                 \
    "jmp *%rax\n"

#define THUNKS_CODE(table)                                                                         \
    ".set .Lelement, 0\n"                                                                          \
    ".rept " NUMBER(THUNK_COUNT) "\n"                                                              \
    "0: endbr64\n"                                                                                 \
    "lea " #table " + .Lelement(%rip), %r9\n"                                                      \
    "jmp *(%r9)\n"                                                                                 \
    ".org 0b + " NUMBER(THUNK_BYTES) "\n"                                                          \
    ".set .Lelement, .Lelement + " NUMBER(THUNK_ELEMENT_BYTES) "\n"                                \
    ".endr\n"

#define MAKECONTEXT_CODE                                                                           \
    "endbr64\n"                                                                                    \
    "sub $56, %rsp\n .cfi_adjust_cfa_offset 56\n"                                                  \
    "mov %rdi, (%rsp)\n mov %rsi, 8(%rsp)\n mov %rdx, 16(%rsp)\n"                                  \
    "mov %rcx, 24(%rsp)\n mov %r8, 32(%rsp)\n mov %r9, 40(%rsp)\n"                                 \
    "lea 8(%rsp), %rsi\n"                                                                          \
    "call before_makecontext\n"                                                                    \
    "mov %rax, %r11\n"                                                                             \
    "mov (%rsp), %rdi\n mov 8(%rsp), %rsi\n mov 16(%rsp), %rdx\n"                                  \
    "mov 24(%rsp), %rcx\n mov 32(%rsp), %r8\n mov 40(%rsp), %r9\n"                                 \
    "add $56, %rsp\n .cfi_adjust_cfa_offset -56\n"                                                 \
    "xor %eax, %eax\n"                                                                             \
    "jmp *%r11\n"

/* The return address waits in a register, so that arguments on the stack keep their places. */
#define FIBER_START_CODE                                                                           \
    ".cfi_undefined %rip\n"                                                                        \
    "endbr64\n"                                                                                    \
    "pop %r14\n"                                                                                   \
    "call *%r12\n"                                                                                 \
    "mov %r13, %rdi\n"                                                                             \
    "call after_fiber\n"                                                                           \
    "push %r14\n"                                                                                  \
    "ret\n"

#define VFORK_CODE                                                                                 \
    "endbr64\n"                                                                                    \
    "push %rax\n .cfi_adjust_cfa_offset 8\n"                                                       \
    "call before_vfork\n"                                                                          \
    "pop %rsi\n .cfi_adjust_cfa_offset -8\n"                                                       \
    "pop %rdx\n .cfi_adjust_cfa_offset -8\n .cfi_register %rip, %rdx\n"                            \
    "mov %rax, %rsi\n"                                                                             \
    "mov $" NUMBER(SYS_vfork) ", %eax\n"                                                           \
    "syscall\n"                                                                                    \
    "push %rdx\n .cfi_adjust_cfa_offset 8\n .cfi_restore %rip\n"                                   \
    "push %rax\n .cfi_adjust_cfa_offset 8\n"                                                       \
    "mov %rax, %rdi\n"                                                                             \
    "call after_vfork\n"                                                                           \
    "pop %rdi\n .cfi_adjust_cfa_offset -8\n"                                                       \
    "test %eax, %eax\n"                                                                            \
    "jz 1f\n"                                                                                      \
    "ret\n"                                                                                        \
    /* The child leaves the entry on a hardware shadow stack for the parent's return. */           \
    "1: pop %rdx\n .cfi_adjust_cfa_offset -8\n .cfi_register %rip, %rdx\n"                         \
    "jmp *%rdx\n"
/* clang-format on */

#endif

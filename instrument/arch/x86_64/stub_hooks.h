/* The x86-64 side of instrument/arch/stub_hooks.h. Above the return address lie the program's %rdi,
 * the target of a jump if there is one, and the red zone. */
#ifndef INSTRUMENT_ARCH_X86_64_STUB_HOOKS_H
#define INSTRUMENT_ARCH_X86_64_STUB_HOOKS_H

/* `taken` is how much of the stack the stub has taken. lahf and seto are many times faster than
 * pushf. Adding 127 to the saved 1 overflows again. */
/* clang-format off */
#define HOOK_CODE(handler, taken, load_target)                                                     \
    "endbr64\n"                                                                                    \
    "push %rbp\n .cfi_adjust_cfa_offset 8\n .cfi_rel_offset %rbp, 0\n"                             \
    "mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"                                                \
    "push %rax\n"                                                                                  \
    "lahf\n seto %al\n"                                                                            \
    "push %rax\n push %rcx\n push %rdx\n push %rsi\n"                                              \
    "push %r8\n push %r9\n push %r10\n push %r11\n"                                                \
    "and $-16, %rsp\n"                                                                             \
    "lea 16 + " #taken "(%rbp), %rsi\n"                                                            \
    load_target                                                                                    \
    "call " #handler "\n"                                                                          \
    "mov -72(%rbp), %r11\n mov -64(%rbp), %r10\n mov -56(%rbp), %r9\n mov -48(%rbp), %r8\n"        \
    "mov -40(%rbp), %rsi\n mov -32(%rbp), %rdx\n mov -24(%rbp), %rcx\n mov -16(%rbp), %rax\n"      \
    "add $127, %al\n sahf\n"                                                                       \
    "mov -8(%rbp), %rax\n"                                                                         \
    "mov 16(%rbp), %rdi\n"                                                                         \
    "leave\n .cfi_def_cfa %rsp, 8\n .cfi_restore %rbp\n"                                           \
    "ret $" #taken "\n"

#define STUB_HOOK_CODE(handler) HOOK_CODE(handler, 136, "")
#define STUB_JUMP_HOOK_CODE(handler) HOOK_CODE(handler, 144, "mov 24(%rbp), %rdx\n")

/* The struct lies at -248(%rbp). */
#define STUB_CAPTURE_HOOK_CODE(handler)                                                            \
    "endbr64\n"                                                                                    \
    "push %rbp\n .cfi_adjust_cfa_offset 8\n .cfi_rel_offset %rbp, 0\n"                             \
    "mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"                                                \
    "lea -248(%rsp), %rsp\n"                                                                       \
    "mov %rax, (%rsp)\n mov %rdx, 8(%rsp)\n mov %rcx, 16(%rsp)\n mov %rsi, 32(%rsp)\n"             \
    "mov 16(%rbp), %rax\n mov %rax, 40(%rsp)\n mov %r8, 64(%rsp)\n mov %r9, 72(%rsp)\n"            \
    ".irp n, 0,1,2,3,4,5,6,7\n movups %xmm\\n, 80 + 16 * \\n(%rsp)\n .endr\n"                      \
    "lahf\n seto %al\n"                                                                            \
    "mov %rax, -8(%rbp)\n mov %r10, -16(%rbp)\n mov %r11, -24(%rbp)\n"                             \
    "lea 16 + 136(%rbp), %rsi\n mov %rsp, %rdx\n"                                                  \
    "and $-16, %rsp\n"                                                                             \
    "call " #handler "\n"                                                                          \
    "mov -24(%rbp), %r11\n mov -16(%rbp), %r10\n mov -8(%rbp), %rax\n"                             \
    "add $127, %al\n sahf\n"                                                                       \
    "mov -248(%rbp), %rax\n mov -240(%rbp), %rdx\n mov -232(%rbp), %rcx\n mov -216(%rbp), %rsi\n"  \
    "mov -208(%rbp), %rdi\n mov -184(%rbp), %r8\n mov -176(%rbp), %r9\n"                           \
    "leave\n .cfi_def_cfa %rsp, 8\n .cfi_restore %rbp\n"                                           \
    "ret $136\n"

/* The stub has pushed the program's %rdi. */
#define STUB_DETOUR_HOOK_CODE(handler)                                                             \
    ".cfi_adjust_cfa_offset 8\n"                                                                   \
    "endbr64\n"                                                                                    \
    "push %rbp\n .cfi_adjust_cfa_offset 8\n .cfi_rel_offset %rbp, 0\n"                             \
    "mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"                                                \
    "push %rax\n"                                                                                  \
    "lahf\n seto %al\n"                                                                            \
    "push %rax\n push %r11\n push %r10\n push %r9\n"                                               \
    "push %r8\n push %rcx\n push %rdx\n push %rsi\n push 8(%rbp)\n"                                \
    "mov %rsp, %rsi\n lea -8(%rbp), %rdx\n"                                                        \
    "mov 16(%rbp), %rcx\n lea 24(%rbp), %r8\n mov (%rbp), %r9\n"                                   \
    "and $-16, %rsp\n"                                                                             \
    "call " #handler "\n"                                                                          \
    "mov -80(%rbp), %rdi\n mov -72(%rbp), %rsi\n mov -64(%rbp), %rdx\n mov -56(%rbp), %rcx\n"      \
    "mov -48(%rbp), %r8\n mov -40(%rbp), %r9\n mov -32(%rbp), %r10\n mov -24(%rbp), %r11\n"        \
    "mov -16(%rbp), %rax\n add $127, %al\n sahf\n"                                                 \
    "mov -8(%rbp), %rax\n"                                                                         \
    "leave\n .cfi_def_cfa %rsp, 16\n .cfi_restore %rbp\n"                                          \
    "lea 8(%rsp), %rsp\n .cfi_adjust_cfa_offset -8\n"                                              \
    "ret\n"

#define CALL_AS_STUB(self, hook)                                                                   \
    "lea -128(%rsp), %rsp\n .cfi_adjust_cfa_offset 128\n"                                          \
    "push %rdi\n .cfi_adjust_cfa_offset 8\n"                                                       \
    "lea " #self "(%rip), %rdi\n"                                                                  \
    "call *" hook "(%rip)\n .cfi_adjust_cfa_offset -136\n"

#define EMPTY_PATCHED_FUNCTION_CODE(self, hooks)                                                   \
    "jmp 1f\n"                                                                                     \
    "2: jmp 3f\n"                                                                                  \
    "1:" CALL_AS_STUB(self, #hooks) "jmp 2b\n"                                                     \
    "3:" CALL_AS_STUB(self, #hooks " + 8") "ret\n"
/* clang-format on */

#endif

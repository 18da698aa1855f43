/* The aarch64 side of instrument/arch/stub_hooks.h. The stub has pushed the program's x0 and x30,
 * and then the target of a jump if there is one. */
#ifndef INSTRUMENT_ARCH_AARCH64_STUB_HOOKS_H
#define INSTRUMENT_ARCH_AARCH64_STUB_HOOKS_H

/* `target_bytes` is the room that the target takes, which the hook gives back. */
/* clang-format off */
#define HOOK_CODE(handler, target_bytes, load_target)                                              \
    "hint #34\n" /* bti c */                                                                       \
    "stp x29, x30, [sp, #-176]!\n .cfi_adjust_cfa_offset 176\n"                                    \
    ".cfi_rel_offset x29, 0\n .cfi_rel_offset x30, 8\n"                                            \
    "mov x29, sp\n"                                                                                \
    "stp x1, x2, [sp, #16]\n stp x3, x4, [sp, #32]\n stp x5, x6, [sp, #48]\n"                      \
    "stp x7, x8, [sp, #64]\n stp x9, x10, [sp, #80]\n stp x11, x12, [sp, #96]\n"                   \
    "stp x13, x14, [sp, #112]\n stp x15, x16, [sp, #128]\n stp x17, x18, [sp, #144]\n"             \
    "mrs x1, nzcv\n str x1, [sp, #160]\n"                                                          \
    "add x1, sp, #176 + " #target_bytes " + 8\n"                                                   \
    load_target                                                                                    \
    "bl " #handler "\n"                                                                            \
    "ldr x1, [sp, #160]\n msr nzcv, x1\n"                                                          \
    "ldp x1, x2, [sp, #16]\n ldp x3, x4, [sp, #32]\n ldp x5, x6, [sp, #48]\n"                      \
    "ldp x7, x8, [sp, #64]\n ldp x9, x10, [sp, #80]\n ldp x11, x12, [sp, #96]\n"                   \
    "ldp x13, x14, [sp, #112]\n ldp x15, x16, [sp, #128]\n ldp x17, x18, [sp, #144]\n"             \
    "ldp x29, x30, [sp], #176 + " #target_bytes "\n"                                               \
    ".cfi_def_cfa_offset -" #target_bytes "\n"                                                     \
    ".cfi_restore x29\n .cfi_restore x30\n"                                                        \
    "ret\n"

#define STUB_HOOK_CODE(handler) HOOK_CODE(handler, 0, "")
#define STUB_JUMP_HOOK_CODE(handler) HOOK_CODE(handler, 16, "ldr x2, [sp, #176]\n")

/* The struct lies at sp + 16. The first line is for an assembler that has been told to keep to the
 * general registers. */
#define STUB_CAPTURE_HOOK_CODE(handler)                                                            \
    ".arch_extension fp\n"                                                                         \
    "hint #34\n" /* bti c */                                                                       \
    "stp x29, x30, [sp, #-320]!\n .cfi_adjust_cfa_offset 320\n"                                    \
    ".cfi_rel_offset x29, 0\n .cfi_rel_offset x30, 8\n"                                            \
    "mov x29, sp\n"                                                                                \
    "stp x1, x2, [sp, #24]\n stp x3, x4, [sp, #40]\n stp x5, x6, [sp, #56]\n"                      \
    "stp x7, x8, [sp, #72]\n str x9, [sp, #88]\n"                                                  \
    "ldr x1, [sp, #320]\n str x1, [sp, #16]\n"                                                     \
    "stp q0, q1, [sp, #96]\n stp q2, q3, [sp, #128]\n"                                             \
    "stp q4, q5, [sp, #160]\n stp q6, q7, [sp, #192]\n"                                            \
    "stp x10, x11, [sp, #240]\n stp x12, x13, [sp, #256]\n stp x14, x15, [sp, #272]\n"             \
    "mrs x1, nzcv\n stp x16, x17, [sp, #288]\n stp x18, x1, [sp, #304]\n"                          \
    "add x1, sp, #320 + 8\n add x2, sp, #16\n"                                                     \
    "bl " #handler "\n"                                                                            \
    "ldp x18, x1, [sp, #304]\n ldp x16, x17, [sp, #288]\n msr nzcv, x1\n"                          \
    "ldp x10, x11, [sp, #240]\n ldp x12, x13, [sp, #256]\n ldp x14, x15, [sp, #272]\n"             \
    "ldp x1, x2, [sp, #24]\n ldp x3, x4, [sp, #40]\n ldp x5, x6, [sp, #56]\n"                      \
    "ldp x7, x8, [sp, #72]\n ldr x9, [sp, #88]\n"                                                  \
    "ldp x29, x30, [sp], #320\n .cfi_adjust_cfa_offset -320\n"                                     \
    ".cfi_restore x29\n .cfi_restore x30\n"                                                        \
    "ret\n"

/* The stub has left the detour in x17. */
#define STUB_DETOUR_HOOK_CODE(handler)                                                             \
    "hint #34\n" /* bti c */                                                                       \
    "mov x16, x29\n"                                                                               \
    "stp x29, x30, [sp, #-160]!\n .cfi_adjust_cfa_offset 160\n"                                    \
    ".cfi_rel_offset x29, 0\n .cfi_rel_offset x30, 8\n"                                            \
    "mov x29, sp\n"                                                                                \
    "stp x0, x1, [sp, #16]\n stp x2, x3, [sp, #32]\n stp x4, x5, [sp, #48]\n"                      \
    "stp x6, x7, [sp, #64]\n stp x8, x9, [sp, #80]\n stp x10, x11, [sp, #96]\n"                    \
    "stp x12, x13, [sp, #112]\n stp x14, x15, [sp, #128]\n"                                        \
    "mrs x0, nzcv\n stp x18, x0, [sp, #144]\n"                                                     \
    "mov x0, x17\n add x1, sp, #16\n mov x2, x1\n"                                                 \
    "mov x3, x30\n add x4, sp, #160\n mov x5, x16\n"                                               \
    "bl " #handler "\n"                                                                            \
    "ldp x18, x0, [sp, #144]\n msr nzcv, x0\n"                                                     \
    "ldp x0, x1, [sp, #16]\n ldp x2, x3, [sp, #32]\n ldp x4, x5, [sp, #48]\n"                      \
    "ldp x6, x7, [sp, #64]\n ldp x8, x9, [sp, #80]\n ldp x10, x11, [sp, #96]\n"                    \
    "ldp x12, x13, [sp, #112]\n ldp x14, x15, [sp, #128]\n"                                        \
    "ldp x29, x30, [sp], #160\n .cfi_adjust_cfa_offset -160\n"                                     \
    ".cfi_restore x29\n .cfi_restore x30\n"                                                        \
    "ret\n"

#define CALL_AS_STUB(hook)                                                                   \
    "stp x0, x30, [sp, #-16]!\n .cfi_adjust_cfa_offset 16\n .cfi_rel_offset x30, 8\n"              \
    "adr x0, 0b\n"                                                                                 \
    "adrp x30, " hook "\n"                                                                         \
    "ldr x30, [x30, :lo12:" hook "]\n"                                                             \
    "blr x30\n"                                                                                    \
    "ldp x0, x30, [sp], #16\n .cfi_adjust_cfa_offset -16\n .cfi_restore x30\n"

#define EMPTY_PATCHED_FUNCTION_CODE(self, hooks)                                                   \
    "0: hint #34\n" /* bti c */                                                                    \
    "b 1f\n"                                                                                       \
    "2: b 3f\n"                                                                                    \
    "1:" CALL_AS_STUB(#hooks) "b 2b\n"                                                       \
    "3:" CALL_AS_STUB(#hooks " + 8") "ret\n"
/* clang-format on */

#endif

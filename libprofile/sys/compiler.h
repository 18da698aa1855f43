/* What the runtime asks of the compiler. */
#ifndef LIBPROFILE_SYS_COMPILER_H
#define LIBPROFILE_SYS_COMPILER_H

/* Everything else in the library is hidden. */
#define EXPORT __attribute__((visibility("default")))

/* On a declaration, so that the variable or function is reached without the GOT. */
#define INTERNAL __attribute__((visibility("hidden")))

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The stack pointer that the current function's caller had at the call. */
#define CALLER_STACK_POINTER() ((uint64_t)__builtin_dwarf_cfa())

/* The text that defines a function in assembly, for a top-level __asm__. */
/* clang-format off */
#define ASSEMBLY_FUNCTION(name, code)                                                              \
    ".pushsection .text\n"                                                                         \
    ".globl " #name "\n"                                                                           \
    ".type " #name ", %function\n"                                                                 \
    ".p2align 4\n"                                                                                 \
    #name ":\n"                                                                                    \
    ".cfi_startproc\n"                                                                             \
    code                                                                                           \
    ".cfi_endproc\n"                                                                               \
    ".size " #name ", . - " #name "\n"                                                             \
    ".popsection\n"
/* clang-format on */
#define HIDDEN_ASSEMBLY_FUNCTION(name, code) ".hidden " #name "\n" ASSEMBLY_FUNCTION(name, code)

/* The start of the library and the end of its code, from the linker. */
extern INTERNAL const char __ehdr_start[], _etext[];

#endif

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

#endif

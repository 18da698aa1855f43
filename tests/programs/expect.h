/* For programs that check their own behaviour, in C and C++. Nothing here adds a traced call. */
#ifndef TESTS_PROGRAMS_EXPECT_H
#define TESTS_PROGRAMS_EXPECT_H

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define UNTRACED __attribute__((no_instrument_function))
#define OUT_OF_LINE __attribute__((noinline))

/* Hooks report a function that is inlined, and patches cannot. A destructor cannot have a section
 * of its own, which is what UNTRACED then means (see `instrumented` in tests/lib.sh). */
#ifdef PATCHED_CALLS
#define INLINED __attribute__((noinline, aligned(32)))
#define UNTRACED_DESTRUCTOR __attribute__((always_inline))
#else
#define INLINED inline __attribute__((always_inline))
#define UNTRACED_DESTRUCTOR UNTRACED
#endif

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            dprintf(STDOUT_FILENO, "%s:%d: not %s\n", __FILE__, __LINE__, #condition);             \
            _exit(3);                                                                              \
        }                                                                                          \
    } while (0)

/* The statement, and so every hook in it, must leave errno alone. */
#define KEEPING_ERRNO(...)                                                                         \
    do {                                                                                           \
        errno = EDOM;                                                                              \
        __VA_ARGS__;                                                                               \
        EXPECT(errno == EDOM);                                                                     \
    } while (0)

#endif

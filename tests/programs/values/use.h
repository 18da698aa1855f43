/* For programs whose values are known in advance. A comment that starts with "//=" says how a call
 * must look in `fxtprof tree --replay`. After "//?", any of its values may be unknown instead. */
#ifndef TESTS_PROGRAMS_VALUES_USE_H
#define TESTS_PROGRAMS_VALUES_USE_H

#define CALLED __attribute__((noinline))

/* These keep the optimizer from dropping a value, or from knowing one. */
#define USE(value)                                                                                 \
    do {                                                                                           \
        static volatile __typeof__((value) + 0) kept;                                              \
        kept = (value);                                                                            \
        (void)kept;                                                                                \
    } while (0)
#define USE_POINTER(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define HIDDEN(value) (*(volatile __typeof__(value) *)&(__typeof__(value)){value})

#endif

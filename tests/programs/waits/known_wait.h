/* Times a wait as the program sees it, and prints "NAME NANOSECONDS" for the test to compare. */
#ifndef TESTS_PROGRAMS_WAITS_KNOWN_WAIT_H
#define TESTS_PROGRAMS_WAITS_KNOWN_WAIT_H

#include <stdio.h>

#include "../cpu/cpu_time.h"

enum { HOLD_MICROSECONDS = 200000 };

#define KNOWN_WAIT_AS(name, ...)                                                                   \
    do {                                                                                           \
        const long began = nanoseconds_on(CLOCK_MONOTONIC);                                        \
        __VA_ARGS__;                                                                               \
        printf("%s %ld\n", name, nanoseconds_on(CLOCK_MONOTONIC) - began);                         \
    } while (0)

#define KNOWN_WAIT(...) KNOWN_WAIT_AS(__func__, __VA_ARGS__)

#endif

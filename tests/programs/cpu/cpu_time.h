/* Runs a statement until the thread has used so much CPU time. */
#ifndef TESTS_PROGRAMS_CPU_CPU_TIME_H
#define TESTS_PROGRAMS_CPU_CPU_TIME_H

#include <time.h>

#include "../expect.h"

static inline UNTRACED long nanoseconds_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The thread's clock is read only once the time could be up. On a busy machine each reading lets
 * the kernel preempt the thread, which may then never be running at a tick. */
#define FOR_CPU_TIME(nanoseconds)                                                                  \
    for (long left = (nanoseconds), end = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) + left;          \
         left > 0; left = end - nanoseconds_on(CLOCK_THREAD_CPUTIME_ID))                           \
        for (const long due = nanoseconds_on(CLOCK_MONOTONIC) + left;                              \
             nanoseconds_on(CLOCK_MONOTONIC) < due;)

#endif

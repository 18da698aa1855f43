#include "libprofile/sys/clock.h"

#include <dlfcn.h>

#include "libprofile/arch/libc.h"

enum tick_source tick_source;

static int (*libc_clock_gettime)(clockid_t, struct timespec *);

void clock_start(enum tick_source source)
{
    tick_source = source;
    /* Asking by version skips the program's own or a preloaded fake, which may be instrumented. */
    libc_clock_gettime = dlvsym(RTLD_NEXT, "clock_gettime", LIBC_FIRST_VERSION);
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};

    if (libc_clock_gettime)
        libc_clock_gettime(clock, &now);
    else
        KERNEL(clock_gettime, clock, &now);
    return timespec_ns(now);
}

uint64_t monotonic_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t ticks_after_now(void)
{
    enum { MAX_READINGS = 256 };
    const uint64_t first = ticks_now();
    uint64_t ticks = first;

    for (int i = 0; i < MAX_READINGS && ticks == first; i++)
        ticks = ticks_now();
    return ticks;
}

uint64_t coarse_now(void)
{
    return read_clock(CLOCK_MONOTONIC_COARSE);
}

/* What we rely on in glibc. Each architecture defines:
 *
 *     LIBC_FIRST_VERSION
 *         The version of the symbols that glibc had when it was ported to the architecture.
 *     LIBC_CONDITIONS_VERSION
 *         That of the present functions for condition variables.
 *     MULTIPLE_THREADS_FLAG
 *         The flag in the thread's descriptor that glibc used before version 2.32. */
#ifndef LIBPROFILE_ARCH_LIBC_H
#define LIBPROFILE_ARCH_LIBC_H

#if defined(__x86_64__)
#include "libprofile/arch/x86_64/libc.h"
#else
#include "libprofile/arch/aarch64/libc.h"
#endif

#include <stdbool.h>

#if __GLIBC_PREREQ(2, 32)
#include <sys/single_threaded.h>

static inline bool libc_is_single_threaded(void)
{
    return __libc_single_threaded;
}

static inline void libc_expect_threads(void)
{
    __libc_single_threaded = false;
}
#else
/* A build for an older glibc may still run with a newer one. */
extern char __libc_single_threaded __attribute__((weak));

static inline bool libc_is_single_threaded(void)
{
    return &__libc_single_threaded ? __libc_single_threaded : !MULTIPLE_THREADS_FLAG;
}

static inline void libc_expect_threads(void)
{
    if (&__libc_single_threaded)
        __libc_single_threaded = false;
    MULTIPLE_THREADS_FLAG = true;
}
#endif

#endif

/* glibc's symbol versions. Each architecture defines:
 *
 *     LIBC_FIRST_VERSION
 *         The version of the symbols that glibc had when it was ported to the architecture. */
#ifndef LIBPROFILE_ARCH_LIBC_H
#define LIBPROFILE_ARCH_LIBC_H

#if defined(__x86_64__)
#include "libprofile/arch/x86_64/libc.h"
#else
#include "libprofile/arch/aarch64/libc.h"
#endif

#endif

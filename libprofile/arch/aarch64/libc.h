/* The aarch64 side of libprofile/arch/libc.h. */
#ifndef LIBPROFILE_ARCH_AARCH64_LIBC_H
#define LIBPROFILE_ARCH_AARCH64_LIBC_H

#include <pthread.h>

#define LIBC_FIRST_VERSION "GLIBC_2.17"
#define LIBC_CONDITIONS_VERSION LIBC_FIRST_VERSION
#define MULTIPLE_THREADS_FLAG (*(int *)pthread_self())

#endif

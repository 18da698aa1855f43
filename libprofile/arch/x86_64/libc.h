/* The x86-64 side of libprofile/arch/libc.h. */
#ifndef LIBPROFILE_ARCH_X86_64_LIBC_H
#define LIBPROFILE_ARCH_X86_64_LIBC_H

#include "libprofile/arch/x86_64/relocations.h"

#define LIBC_FIRST_VERSION "GLIBC_2.2.5"
#define LIBC_CONDITIONS_VERSION "GLIBC_2.3.2"
#define MULTIPLE_THREADS_FLAG (*(int *)(thread_pointer() + 24))

#endif

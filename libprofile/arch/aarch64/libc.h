/* The aarch64 side of libprofile/arch/libc.h. */
#ifndef LIBPROFILE_ARCH_AARCH64_LIBC_H
#define LIBPROFILE_ARCH_AARCH64_LIBC_H

#define LIBC_FIRST_VERSION "GLIBC_2.17"

#endif

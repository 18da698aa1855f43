/* The x86-64 side of libprofile/arch/libc.h. */
#ifndef LIBPROFILE_ARCH_X86_64_LIBC_H
#define LIBPROFILE_ARCH_X86_64_LIBC_H

#define LIBC_FIRST_VERSION "GLIBC_2.2.5"

#endif

/* A kind of segment that glibc has named since 2.32. */
#ifndef COMPAT_ELF_H
#define COMPAT_ELF_H

#include_next <elf.h>

#ifndef PT_GNU_PROPERTY
#define PT_GNU_PROPERTY 0x6474e553
#endif

#endif

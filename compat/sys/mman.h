/* A flag that came with Linux 5.7. */
#ifndef COMPAT_SYS_MMAN_H
#define COMPAT_SYS_MMAN_H

#include_next <sys/mman.h>

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

#endif

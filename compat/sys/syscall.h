/* The numbers of system calls that are newer than Linux 4.18, for building with its headers. They
 * are the same on both architectures. */
#ifndef COMPAT_SYS_SYSCALL_H
#define COMPAT_SYS_SYSCALL_H

#include_next <sys/syscall.h>

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_clone3
#define SYS_clone3 435
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd 438
#endif
#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif
#ifndef SYS_futex_waitv
#define SYS_futex_waitv 449
#endif

#endif

/* The arguments of clone3, which came with Linux 5.3. */
#ifndef COMPAT_LINUX_SCHED_H
#define COMPAT_LINUX_SCHED_H

#include_next <linux/sched.h>

#ifndef CLONE_ARGS_SIZE_VER0
#include <stdint.h>

#define CLONE_ARGS_SIZE_VER0 64

struct clone_args {
    uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls;
};
#endif

#endif

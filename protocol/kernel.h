/* System calls made directly. Unlike libc's wrappers they leave errno alone, are no cancellation
 * points and cannot be interposed, by the program or by our own hooks. A failure is -errno. */
#ifndef PROTOCOL_KERNEL_H
#define PROTOCOL_KERNEL_H

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/fatal_calls.h"
#include "base/units.h"
#include "protocol/arch/system_call.h"

/* Switches off our system calls. Once a program has confined itself with seccomp, any of them could
 * kill it. kernel_enter increments `users` and then reads `is_closed`, and kernel_close (kernel.c)
 * sets `is_closed` and then reads `users`, so one always sees the other. */
extern __attribute__((visibility("hidden"))) struct kernel_gate {
    atomic_bool is_closed;
    _Atomic int users;
} kernel_gate;

static inline void kernel_leave(void)
{
    atomic_fetch_sub(&kernel_gate.users, 1);
}

/* Returns whether system calls are allowed. If so, kernel_close waits until kernel_leave is
 * called. */
static inline bool kernel_enter(void)
{
    atomic_fetch_add(&kernel_gate.users, 1);
    if (!atomic_load(&kernel_gate.is_closed))
        return true;
    kernel_leave();
    return false;
}

/* Once this has returned, KERNEL makes no call in any thread, and fails with -ENOSYS. */
void kernel_close(void);

static inline long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
    if (call_is_fatal(number) || !kernel_enter())
        return -ENOSYS;
    const long result = kernel_trap(number, a, b, c, d, e, f);
    kernel_leave();
    return result;
}

/* KERNEL(write, fd, text, size) makes a system call; missing arguments are zero. A call that is
 * known to be fatal fails with -ENOSYS. KERNEL_REGARDLESS makes it even then, or after
 * kernel_close. */
#define KERNEL(...) KERNEL_PADDED(kernel_call, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_REGARDLESS(...) KERNEL_PADDED(kernel_trap, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_PADDED(call, name, a, b, c, d, e, f, ...)                                           \
    call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* Turns the result of mmap, mremap or shmat into an address, or NULL for a failure. */
static inline void *kernel_address(long result)
{
    return result < 0 && result > -4096 ? NULL : (void *)result;
}

/* The futexes here are shared between processes. The deadline is on CLOCK_MONOTONIC. */
static inline long futex_wait_until(const void *word, uint32_t expected, uint64_t deadline_ns)
{
    struct timespec deadline = {(time_t)(deadline_ns / NS_PER_SECOND),
                                (long)(deadline_ns % NS_PER_SECOND)};
    return KERNEL(futex, word, FUTEX_WAIT_BITSET, expected, &deadline, 0, FUTEX_BITSET_MATCH_ANY);
}

static inline void futex_wake(const void *word, int waiters)
{
    KERNEL(futex, word, FUTEX_WAKE, waiters);
}

#endif

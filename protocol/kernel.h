/* System calls made directly. Unlike libc's wrappers they leave errno alone, are no cancellation
 * points and cannot be interposed, by the program or by our own hooks. A failure is -errno. */
#ifndef PROTOCOL_KERNEL_H
#define PROTOCOL_KERNEL_H

#include <linux/futex.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
                     x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e,
                     x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#endif
}

/* KERNEL(write, fd, text, size): missing arguments are zero. */
#define KERNEL(...) KERNEL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_PADDED(name, a, b, c, d, e, f, ...)                                                 \
    kernel_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* The result of mmap and its kin, or NULL. */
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

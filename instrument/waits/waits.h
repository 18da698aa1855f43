/* What the hooks of locks, conditions and joins have in common.
 *
 * A hook first tries to get what it came for without waiting, and records nothing if that works.
 * A release is written before the real call, and only if someone is waiting. */
#ifndef INSTRUMENT_WAITS_WAITS_H
#define INSTRUMENT_WAITS_WAITS_H

#include <errno.h>
#include <threads.h>
#include <time.h>

#include "instrument/waits/blocking.h"
#include "instrument/waits/waiters.h"
#include "libprofile/sys/real.h"
#include "libprofile/unwind/backtrace.h"

/* Records the start of a wait, and returns the level for wait_end. `owner` points to where the
 * object holds its owner's thread id, or is NULL. If `caller` has no stack pointer, its
 * return address alone is the stack. */
unsigned wait_begin_as(struct object_payload head, const volatile void *object, const int *owner,
                       const struct caller *caller);

static inline unsigned wait_begin(enum wait_call call, const volatile void *object,
                                  const int *owner, const struct caller *caller)
{
    return wait_begin_as((struct object_payload){.call = (uint16_t)call}, object, owner, caller);
}

/* Records the end of the wait. `error` is an errno, or 0. */
void wait_end(unsigned level, int error);

/* Records a release, with its stack. A `call` of RELEASE_CALL_COUNT records nothing. */
void record_release(enum release_call call, const volatile void *object,
                    const struct caller *caller);
/* Records that this thread got the object without waiting. */
void record_acquired(const volatile void *object);

/* Call this after getting an object without a wait. If other threads are waiting for it, it records
 * that they now wait for this one. */
static ALWAYS_INLINE void record_if_contended(const volatile void *object)
{
    if (has_waiters(object))
        record_acquired(object);
}

/* How each family of functions reports an error. */
static inline int pthread_error(int result)
{
    return result > 0 ? result : 0;
}

static inline int c11_error(int result)
{
    return result == thrd_success ? 0 : result == thrd_timedout ? ETIMEDOUT : EINVAL;
}

static inline int errno_if_failed(int result)
{
    return result < 0 ? errno : 0;
}

/* Makes the real call as a recorded wait, and gives its result. */
#define WAIT(call, object, owner, error_of, real_call)                                             \
    ({                                                                                             \
        const unsigned level = wait_begin(WAIT_IN_##call, object, owner, THIS_CALLER());           \
        WATCH_FOR_UNWINDING();                                                                     \
        const int wait_result = real_call;                                                         \
        wait_end(level, error_of(wait_result));                                                    \
        wait_result;                                                                               \
    })

/* NULL until it has been looked up. Unlike REAL it makes no call, so a hook needs no frame. */
#define KNOWN_REAL(name)                                                                           \
    ((__typeof__(&name))atomic_load_explicit(&real_##name.address, memory_order_relaxed))

/* Defines a hook that only releases. Its fast path is two tests and a jump. */
#define HOOK_RELEASE_AS(hook, known_real, real, call, type)                                        \
    static NOINLINE int hook##_slow(type *object)                                                  \
    {                                                                                              \
        if (has_waiters(object))                                                                   \
            record_release(call, object, THIS_CALLER());                                           \
        return real(object);                                                                       \
    }                                                                                              \
    EXPORT int hook(type *object)                                                                  \
    {                                                                                              \
        int (*const release)(type *) = known_real;                                                 \
        return LIKELY(release && !may_have_waiters(object)) ? release(object)                      \
                                                            : hook##_slow(object);                 \
    }
#define HOOK_RELEASE(name, call, type)                                                             \
    DECLARE_REAL(name);                                                                            \
    HOOK_RELEASE_AS(name, KNOWN_REAL(name), REAL(name), call, type)

/* Some calls refuse a bad clock or deadline even when they need not wait, so their hooks check
 * first. */
static inline bool is_valid_deadline(clockid_t clock, const struct timespec *deadline)
{
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && deadline &&
           deadline->tv_nsec >= 0 && deadline->tv_nsec < (long)NS_PER_SECOND;
}

/* With this deadline, glibc times out without a system call. */
#define PAST_DEADLINE (&(const struct timespec){.tv_sec = -1})

#endif

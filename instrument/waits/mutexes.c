/* Mutexes, POSIX and C11. The fields of glibc's that are read here are fixed by its ABI. */
#include "instrument/waits/mutexes.h"

#include "instrument/waits/clock_waits.h"
#include "instrument/waits/waits.h"
#include "libprofile/arch/libc.h"

DECLARE_REAL(pthread_mutex_lock);
DECLARE_REAL(pthread_mutex_trylock);
DECLARE_REAL(pthread_mutex_timedlock);
DECLARE_REAL_CLOCK_WAIT(pthread_mutex_clocklock);
DECLARE_REAL(mtx_lock);
DECLARE_REAL(mtx_trylock);
DECLARE_REAL(mtx_timedlock);

enum { KIND_ROBUST = 16, KIND_SHARED = 128 };

static const int *owner_of(const void *mutex)
{
    const struct __pthread_mutex_s *data = &((const pthread_mutex_t *)mutex)->__data;

    return data->__kind & KIND_ROBUST ? &data->__lock : &data->__owner;
}

/* Any result but EBUSY is what a lock would have returned. A robust mutex uses timedlock, because
 * glibc's trylock leaves an unrecoverable one locked. */
static int try_lock(pthread_mutex_t *mutex)
{
    const int error = mutex->__data.__kind & KIND_ROBUST
                          ? REAL(pthread_mutex_timedlock)(mutex, PAST_DEADLINE)
                          : REAL(pthread_mutex_trylock)(mutex);

    if (error == 0 || error == EOWNERDEAD)
        record_if_contended(mutex);
    return error == ETIMEDOUT ? EBUSY : error;
}

static NOINLINE int lock_slow(pthread_mutex_t *mutex)
{
    const int error = try_lock(mutex);

    if (error != EBUSY)
        return error;
    return WAIT(pthread_mutex_lock, mutex, owner_of(mutex), pthread_error,
                REAL(pthread_mutex_lock)(mutex));
}

EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    int (*const try)(pthread_mutex_t *) = KNOWN_REAL(pthread_mutex_trylock);

    if (UNLIKELY(!try || mutex->__data.__kind & (KIND_ROBUST | KIND_SHARED)))
        return lock_slow(mutex);
    /* With one thread, glibc's lock needs no atomic instruction, while its trylock still has
     * one. */
    if (UNLIKELY(libc_is_single_threaded()) && mutex->__data.__lock == 0)
        return REAL(pthread_mutex_lock)(mutex);
    if (UNLIKELY(try(mutex) != 0))
        return lock_slow(mutex);
    record_if_contended(mutex);
    return 0;
}

EXPORT int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    const int error = REAL(pthread_mutex_trylock)(mutex);

    if (error == 0)
        record_if_contended(mutex);
    return error;
}

EXPORT int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *deadline)
{
    const int error = try_lock(mutex);

    if (error != EBUSY)
        return error;
    return WAIT(pthread_mutex_timedlock, mutex, owner_of(mutex), pthread_error,
                REAL(pthread_mutex_timedlock)(mutex, deadline));
}

EXPORT int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                   const struct timespec *deadline)
{
    const int error = is_valid_deadline(clock, deadline) ? try_lock(mutex) : EBUSY;

    if (error != EBUSY)
        return error;
    return WAIT(pthread_mutex_clocklock, mutex, owner_of(mutex), pthread_error,
                REAL(pthread_mutex_clocklock)(mutex, clock, deadline));
}

HOOK_RELEASE(pthread_mutex_unlock, mutex_release(object, RELEASE_BY_MUTEX), pthread_mutex_t)

static ALWAYS_INLINE int try_c11_lock(mtx_t *mutex)
{
    const int result = REAL(mtx_trylock)(mutex);

    if (result == thrd_success)
        record_if_contended(mutex);
    return result;
}

EXPORT int mtx_trylock(mtx_t *mutex)
{
    return try_c11_lock(mutex);
}

EXPORT int mtx_lock(mtx_t *mutex)
{
    if (try_c11_lock(mutex) == thrd_success)
        return thrd_success;
    return WAIT(mtx_lock, mutex, owner_of(mutex), c11_error, REAL(mtx_lock)(mutex));
}

EXPORT int mtx_timedlock(mtx_t *mutex, const struct timespec *deadline)
{
    if (try_c11_lock(mutex) == thrd_success)
        return thrd_success;
    return WAIT(mtx_timedlock, mutex, owner_of(mutex), c11_error,
                REAL(mtx_timedlock)(mutex, deadline));
}

HOOK_RELEASE(mtx_unlock, mutex_release(object, RELEASE_BY_MTX), mtx_t)

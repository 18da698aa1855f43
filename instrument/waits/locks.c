/* The locks that are not mutexes: read-write locks, spin locks and one-time initialization. */
#include <pthread.h>

#include "instrument/waits/clock_waits.h"
#include "instrument/waits/waits.h"
#include "libprofile/sys/relocation.h"

DECLARE_REAL(pthread_rwlock_tryrdlock);
DECLARE_REAL(pthread_rwlock_trywrlock);
DECLARE_REAL(pthread_spin_lock);
DECLARE_REAL(pthread_spin_trylock);
DECLARE_REAL(pthread_once);
DECLARE_REAL(call_once);

static bool try_reading(pthread_rwlock_t *lock)
{
    return REAL(pthread_rwlock_tryrdlock)(lock) == 0;
}

static bool try_writing(pthread_rwlock_t *lock)
{
    if (REAL(pthread_rwlock_trywrlock)(lock) != 0)
        return false;
    record_if_contended(lock);
    return true;
}

#define HOOK_RWLOCK(name, got_it, parameters, arguments)                                           \
    static NOINLINE int wait_in_##name parameters                                                  \
    {                                                                                              \
        return WAIT(name, lock, &lock->__data.__cur_writer, pthread_error, REAL(name) arguments);  \
    }                                                                                              \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        return LIKELY(got_it) ? 0 : wait_in_##name arguments;                                      \
    }
#define HOOK_RWLOCKS(access, try_lock)                                                             \
    DECLARE_REAL(pthread_rwlock_##access);                                                         \
    DECLARE_REAL(pthread_rwlock_timed##access);                                                    \
    DECLARE_REAL_CLOCK_WAIT(pthread_rwlock_clock##access);                                         \
    HOOK_RWLOCK(pthread_rwlock_##access, try_lock(lock), (pthread_rwlock_t * lock), (lock))        \
    HOOK_RWLOCK(pthread_rwlock_timed##access,                                                      \
                is_valid_deadline(CLOCK_REALTIME, deadline) && try_lock(lock),                     \
                (pthread_rwlock_t * lock, const struct timespec *deadline), (lock, deadline))      \
    HOOK_RWLOCK(pthread_rwlock_clock##access,                                                      \
                is_valid_deadline(clock, deadline) && try_lock(lock),                              \
                (pthread_rwlock_t * lock, clockid_t clock, const struct timespec *deadline),       \
                (lock, clock, deadline))

HOOK_RWLOCKS(rdlock, try_reading)
HOOK_RWLOCKS(wrlock, try_writing)
HOOK_RELEASE(pthread_rwlock_unlock,
             object->__data.__cur_writer ? RELEASE_BY_WRITER : RELEASE_BY_READER, pthread_rwlock_t)

static NOINLINE int spin(pthread_spinlock_t *lock)
{
    return WAIT(pthread_spin_lock, lock, NULL, pthread_error, REAL(pthread_spin_lock)(lock));
}

EXPORT int pthread_spin_lock(pthread_spinlock_t *lock)
{
    if (UNLIKELY(REAL(pthread_spin_trylock)(lock) != 0))
        return spin(lock);
    record_if_contended(lock);
    return 0;
}

HOOK_RELEASE(pthread_spin_unlock, RELEASE_BY_SPIN, pthread_spinlock_t)

/* Whether a thread will wait or initialize is only known once libc calls the routine. So the call
 * is recorded as a wait, and our wrapper of the routine cancels that. */
struct initialization {
    void *once;
    void (*routine)(void);
    const struct caller *caller;
    unsigned level;
};

static _Thread_local const struct initialization *this_initialization;

static void initialize(void)
{
    const struct initialization initialization = *this_initialization;

    blocking_leave(initialization.level, RESULT_NO_WAIT);
    initialization.routine();
    if (has_waiters(initialization.once))
        record_release(RELEASE_BY_INITIALIZER, initialization.once, initialization.caller);
}

static NOINLINE int run_once(void *once, void (*routine)(void), enum wait_call call)
{
    ensure_relocated();
    const struct initialization *const interrupted = this_initialization;
    const struct caller *caller = THIS_CALLER();
    const struct initialization initialization = {once, routine, caller,
                                                  wait_begin(call, once, NULL, caller)};
    int error = 0;

    this_initialization = &initialization;
    WATCH_FOR_UNWINDING();
    if (call == WAIT_IN_call_once)
        REAL(call_once)(once, initialize);
    else
        error = REAL(pthread_once)(once, initialize);
    this_initialization = interrupted;
    wait_end(initialization.level, error);
    return error;
}

static bool is_done(const void *once)
{
    enum { GLIBC_ONCE_DONE = 2 };

    return __atomic_load_n((const int *)once, __ATOMIC_RELAXED) & GLIBC_ONCE_DONE;
}

EXPORT int pthread_once(pthread_once_t *once, void (*routine)(void))
{
    if (LIKELY(is_done(once)))
        return REAL(pthread_once)(once, routine);
    return run_once(once, routine, WAIT_IN_pthread_once);
}

EXPORT void call_once(once_flag *once, void (*routine)(void))
{
    if (LIKELY(is_done(once)))
        REAL(call_once)(once, routine);
    else
        run_once(once, routine, WAIT_IN_call_once);
}

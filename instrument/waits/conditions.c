/* Condition variables, POSIX and C11. */
#include "instrument/arch/condition_abis.h"
#include "instrument/waits/clock_waits.h"
#include "instrument/waits/mutexes.h"
#include "instrument/waits/waits.h"

DECLARE_REAL_CLOCK_WAIT(pthread_cond_clockwait);
DECLARE_REAL(cnd_wait);
DECLARE_REAL(cnd_timedwait);

/* libc releases the mutex and takes it again without passing the mutex's hooks. */
#define WAIT_FOR_SIGNAL(call, error_of, real_call)                                                 \
    ({                                                                                             \
        if (has_waiters(mutex))                                                                    \
            record_release(mutex_release(mutex, RELEASE_BY_MUTEX_TO_WAIT), mutex, THIS_CALLER());  \
        const int result = WAIT(call, condition, NULL, error_of, real_call);                       \
        record_if_contended(mutex);                                                                \
        result;                                                                                    \
    })

/* Defines the four functions of one ABI, under the names that `hook` gives them. */
#define HOOK_CONDITIONS(hook, real)                                                                \
    EXPORT int hook(wait)(pthread_cond_t * condition, pthread_mutex_t * mutex)                     \
    {                                                                                              \
        return WAIT_FOR_SIGNAL(pthread_cond_wait, pthread_error, real(wait)(condition, mutex));    \
    }                                                                                              \
    EXPORT int hook(timedwait)(pthread_cond_t * condition, pthread_mutex_t * mutex,                \
                               const struct timespec *deadline)                                    \
    {                                                                                              \
        return WAIT_FOR_SIGNAL(pthread_cond_timedwait, pthread_error,                              \
                               real(timedwait)(condition, mutex, deadline));                       \
    }                                                                                              \
    HOOK_WAKING(hook(signal), real(signal), RELEASE_BY_COND_SIGNAL)                                \
    HOOK_WAKING(hook(broadcast), real(broadcast), RELEASE_BY_COND_BROADCAST)
#define HOOK_WAKING(hook, real, call) HOOK_RELEASE_AS(hook, real, real, call, pthread_cond_t)

FOR_EACH_CONDITION_ABI(HOOK_CONDITIONS)

EXPORT int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                  clockid_t clock, const struct timespec *deadline)
{
    return WAIT_FOR_SIGNAL(pthread_cond_clockwait, pthread_error,
                           REAL(pthread_cond_clockwait)(condition, mutex, clock, deadline));
}

EXPORT int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    return WAIT_FOR_SIGNAL(cnd_wait, c11_error, REAL(cnd_wait)(condition, mutex));
}

EXPORT int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *deadline)
{
    return WAIT_FOR_SIGNAL(cnd_timedwait, c11_error,
                           REAL(cnd_timedwait)(condition, mutex, deadline));
}

HOOK_RELEASE(cnd_signal, RELEASE_BY_CND_SIGNAL, cnd_t)
HOOK_RELEASE(cnd_broadcast, RELEASE_BY_CND_BROADCAST, cnd_t)

/* Condition variables, POSIX and C11. */
#include "instrument/waits/mutexes.h"
#include "instrument/waits/waits.h"

DECLARE_REAL(pthread_cond_clockwait);
DECLARE_REAL(cnd_wait);
DECLARE_REAL(cnd_timedwait);

/* libc releases the mutex and takes it again without passing the mutex's hooks. */
#define WAIT_FOR_SIGNAL(call, error_of, real_call)                                                 \
    ({                                                                                             \
        if (has_waiters(mutex))                                                                    \
            record_release(mutex_release(mutex, RELEASE_BY_MUTEX_TO_WAIT), mutex, THIS_CALLER());  \
        const int result = WAIT(call, condition, NULL, error_of, real_call);                       \
        note_acquired(mutex);                                                                      \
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

#if defined(__x86_64__)

/* glibc has two ABIs here, whose objects differ inside, and each program is bound to one. So each
 * has hooks of its own, exported under its version (see exports.map). */
#define DECLARE_BOTH_ABIS(name)                                                                    \
    DECLARE_REAL_VERSION(any_##name, pthread_cond_##name, NULL);                                   \
    DECLARE_REAL_VERSION(old_##name, pthread_cond_##name, "GLIBC_2.2.5");                          \
    DECLARE_REAL_VERSION(new_##name, pthread_cond_##name, "GLIBC_2.3.2");                          \
    EXPORT __typeof__(pthread_cond_##name) OLD_HOOK(name), NEW_HOOK(name);                         \
    __asm__(".symver versioned_old_" #name ", pthread_cond_" #name "@GLIBC_2.2.5\n"                \
            ".symver versioned_new_" #name ", pthread_cond_" #name "@@GLIBC_2.3.2")
#define OLD_HOOK(name) versioned_old_##name
#define NEW_HOOK(name) versioned_new_##name
#define OLD_REAL(name) REAL_OF_ABI(name, old, new)
#define NEW_REAL(name) REAL_OF_ABI(name, new, old)
#define REAL_OF_ABI(name, wanted, other)                                                           \
    ((__typeof__(&pthread_cond_##name))choose(&real_any_##name, &real_##wanted##_##name,           \
                                              &real_##other##_##name))

/* dlsym may give either of libc's, depending on its age. But dlvsym passes over a library that
 * stands in for both without a version, as a sanitizer does. */
static void *choose(struct real_function *any, struct real_function *wanted,
                    struct real_function *other)
{
    return real_address(any) == real_address(other) ? real_address(wanted) : real_address(any);
}

DECLARE_BOTH_ABIS(wait);
DECLARE_BOTH_ABIS(timedwait);
DECLARE_BOTH_ABIS(signal);
DECLARE_BOTH_ABIS(broadcast);

HOOK_CONDITIONS(OLD_HOOK, OLD_REAL)
HOOK_CONDITIONS(NEW_HOOK, NEW_REAL)

#else

#define ONLY_HOOK(name) pthread_cond_##name
#define ONLY_REAL(name) REAL(pthread_cond_##name)

DECLARE_REAL(pthread_cond_wait);
DECLARE_REAL(pthread_cond_timedwait);
DECLARE_REAL(pthread_cond_signal);
DECLARE_REAL(pthread_cond_broadcast);

HOOK_CONDITIONS(ONLY_HOOK, ONLY_REAL)

#endif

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

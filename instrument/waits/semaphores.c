/* Where threads wait for each other without a lock: semaphores, barriers and joins. */
#include <pthread.h>
#include <semaphore.h>

#include "instrument/waits/waits.h"
#include "libprofile/sys/thread_id.h"

DECLARE_REAL(sem_wait);
DECLARE_REAL(sem_timedwait);
DECLARE_REAL(sem_clockwait);
DECLARE_REAL(pthread_barrier_wait);
DECLARE_REAL(pthread_join);
DECLARE_REAL(pthread_timedjoin_np);
DECLARE_REAL(pthread_clockjoin_np);
DECLARE_REAL(thrd_join);

/* The attempt is a wait that gives up at once, and not sem_trywait, so that a pending cancellation
 * is acted on just where it would have been. */
#define WAIT_FOR_POST(call, attempt, real_call)                                                    \
    ({                                                                                             \
        const int saved_errno = errno;                                                             \
        const bool got_it = attempt;                                                               \
        errno = saved_errno;                                                                       \
        if (got_it)                                                                                \
            note_acquired(semaphore);                                                              \
        got_it ? 0 : WAIT(call, semaphore, NULL, semaphore_error, real_call);                      \
    })

EXPORT int sem_wait(sem_t *semaphore)
{
    return WAIT_FOR_POST(sem_wait, REAL(sem_timedwait)(semaphore, LONG_AGO) == 0,
                         REAL(sem_wait)(semaphore));
}

EXPORT int sem_timedwait(sem_t *semaphore, const struct timespec *deadline)
{
    return WAIT_FOR_POST(sem_timedwait,
                         is_valid_deadline(CLOCK_REALTIME, deadline) &&
                             REAL(sem_timedwait)(semaphore, LONG_AGO) == 0,
                         REAL(sem_timedwait)(semaphore, deadline));
}

EXPORT int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
    return WAIT_FOR_POST(sem_clockwait,
                         is_valid_deadline(clock, deadline) &&
                             REAL(sem_clockwait)(semaphore, clock, LONG_AGO) == 0,
                         REAL(sem_clockwait)(semaphore, clock, deadline));
}

HOOK_RELEASE(sem_post, RELEASE_BY_SEM_POST, sem_t)

EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    return WAIT(pthread_barrier_wait, barrier, NULL, pthread_error,
                REAL(pthread_barrier_wait)(barrier));
}

#define WAIT_FOR_END(call, error_of, real_call)                                                    \
    WAIT(call, (void *)thread, &(int){(int)thread_id_of(thread)}, error_of, real_call)

EXPORT int pthread_join(pthread_t thread, void **result)
{
    return WAIT_FOR_END(pthread_join, pthread_error, REAL(pthread_join)(thread, result));
}

EXPORT int pthread_timedjoin_np(pthread_t thread, void **result, const struct timespec *deadline)
{
    return WAIT_FOR_END(pthread_timedjoin_np, pthread_error,
                        REAL(pthread_timedjoin_np)(thread, result, deadline));
}

EXPORT int pthread_clockjoin_np(pthread_t thread, void **result, clockid_t clock,
                                const struct timespec *deadline)
{
    return WAIT_FOR_END(pthread_clockjoin_np, pthread_error,
                        REAL(pthread_clockjoin_np)(thread, result, clock, deadline));
}

EXPORT int thrd_join(thrd_t thread, int *result)
{
    return WAIT_FOR_END(thrd_join, c11_error, REAL(thrd_join)(thread, result));
}

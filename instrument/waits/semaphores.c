/* POSIX semaphores. */
#include <semaphore.h>

#include "instrument/waits/clock_waits.h"
#include "instrument/waits/waits.h"
#include "libprofile/sys/relocation.h"

DECLARE_REAL(sem_wait);
DECLARE_REAL(sem_timedwait);
DECLARE_REAL_CLOCK_WAIT(sem_clockwait);

/* The attempt is a wait that gives up at once, and not sem_trywait, so that a pending cancellation
 * is acted on just where it would have been. */
#define WAIT_FOR_POST(call, attempt, real_call)                                                    \
    ({                                                                                             \
        ensure_relocated();                                                                        \
        const int saved_errno = errno;                                                             \
        const bool got_it = attempt;                                                               \
        errno = saved_errno;                                                                       \
        if (got_it)                                                                                \
            record_if_contended(semaphore);                                                        \
        got_it ? 0 : WAIT(call, semaphore, NULL, errno_if_failed, real_call);                      \
    })

EXPORT int sem_wait(sem_t *semaphore)
{
    return WAIT_FOR_POST(sem_wait, REAL(sem_timedwait)(semaphore, PAST_DEADLINE) == 0,
                         REAL(sem_wait)(semaphore));
}

EXPORT int sem_timedwait(sem_t *semaphore, const struct timespec *deadline)
{
    return WAIT_FOR_POST(sem_timedwait,
                         is_valid_deadline(CLOCK_REALTIME, deadline) &&
                             REAL(sem_timedwait)(semaphore, PAST_DEADLINE) == 0,
                         REAL(sem_timedwait)(semaphore, deadline));
}

EXPORT int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
    return WAIT_FOR_POST(sem_clockwait,
                         is_valid_deadline(clock, deadline) &&
                             REAL(sem_clockwait)(semaphore, clock, PAST_DEADLINE) == 0,
                         REAL(sem_clockwait)(semaphore, clock, deadline));
}

HOOK_RELEASE(sem_post, RELEASE_BY_SEM_POST, sem_t)

#include "instrument/waits/clock_waits.h"

#include <errno.h>

#include "base/units.h"
#include "libprofile/arch/libc.h"

DECLARE_REAL(pthread_mutex_timedlock);
DECLARE_REAL(pthread_rwlock_timedrdlock);
DECLARE_REAL(pthread_rwlock_timedwrlock);
DECLARE_REAL(sem_timedwait);
DECLARE_REAL(pthread_timedjoin_np);
DECLARE_REAL_VERSION(pthread_cond_timedwait, pthread_cond_timedwait, LIBC_CONDITIONS_VERSION);

/* Returns the deadline on the clock `to`, in `moved`. A bad clock gives a bad deadline, which the
 * wait then refuses with the same error. */
static const struct timespec *move(const struct timespec *deadline, clockid_t from, clockid_t to,
                                   struct timespec *moved)
{
    const long second = NS_PER_SECOND;
    struct timespec old_now, new_now;

    *moved = (struct timespec){.tv_nsec = -1};
    if (from != CLOCK_REALTIME && from != CLOCK_MONOTONIC)
        return moved;
    if (from == to || !deadline || deadline->tv_nsec < 0 || deadline->tv_nsec >= second)
        return deadline;
    clock_gettime(from, &old_now);
    clock_gettime(to, &new_now);
    const long ns = second + deadline->tv_nsec + new_now.tv_nsec - old_now.tv_nsec;
    moved->tv_nsec = ns % second;
    const time_t shift = new_now.tv_sec - old_now.tv_sec + ns / second - 1;
    return __builtin_add_overflow(deadline->tv_sec, shift, &moved->tv_sec) ? deadline : moved;
}

#define DEADLINE_ON(to) move(deadline, clock, to, &(struct timespec){0})

int emulate_pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                    const struct timespec *deadline)
{
    return REAL(pthread_mutex_timedlock)(mutex, DEADLINE_ON(CLOCK_REALTIME));
}

int emulate_pthread_rwlock_clockrdlock(pthread_rwlock_t *lock, clockid_t clock,
                                       const struct timespec *deadline)
{
    return REAL(pthread_rwlock_timedrdlock)(lock, DEADLINE_ON(CLOCK_REALTIME));
}

int emulate_pthread_rwlock_clockwrlock(pthread_rwlock_t *lock, clockid_t clock,
                                       const struct timespec *deadline)
{
    return REAL(pthread_rwlock_timedwrlock)(lock, DEADLINE_ON(CLOCK_REALTIME));
}

int emulate_sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
    return REAL(sem_timedwait)(semaphore, DEADLINE_ON(CLOCK_REALTIME));
}

int emulate_pthread_clockjoin_np(pthread_t thread, void **result, clockid_t clock,
                                 const struct timespec *deadline)
{
    return REAL(pthread_timedjoin_np)(thread, result, DEADLINE_ON(CLOCK_REALTIME));
}

int emulate_pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                   clockid_t clock, const struct timespec *deadline)
{
    enum { USES_MONOTONIC_CLOCK = 2 };
    const clockid_t own =
        condition->__data.__wrefs & USES_MONOTONIC_CLOCK ? CLOCK_MONOTONIC : CLOCK_REALTIME;

    return REAL(pthread_cond_timedwait)(condition, mutex, DEADLINE_ON(own));
}

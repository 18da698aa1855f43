/* The waits that take a clock, for a glibc before 2.30 or 2.31, which lacks them. A program that
 * looks for one there finds our hook, so each has a stand-in: the same wait, until the same moment
 * on the clock that the older function uses. */
#ifndef INSTRUMENT_WAITS_CLOCK_WAITS_H
#define INSTRUMENT_WAITS_CLOCK_WAITS_H

#include <pthread.h>
#include <semaphore.h>
#include <time.h>

#include "libprofile/sys/real.h"

#define DECLARE_REAL_CLOCK_WAIT(function) DECLARE_REAL_OR(function, emulate_##function)

typedef int mutex_clock_wait(pthread_mutex_t *, clockid_t, const struct timespec *);
typedef int rwlock_clock_wait(pthread_rwlock_t *, clockid_t, const struct timespec *);
typedef int semaphore_clock_wait(sem_t *, clockid_t, const struct timespec *);
typedef int join_clock_wait(pthread_t, void **, clockid_t, const struct timespec *);
typedef int condition_clock_wait(pthread_cond_t *, pthread_mutex_t *, clockid_t,
                                 const struct timespec *);

mutex_clock_wait pthread_mutex_clocklock, emulate_pthread_mutex_clocklock;
rwlock_clock_wait pthread_rwlock_clockrdlock, emulate_pthread_rwlock_clockrdlock;
rwlock_clock_wait pthread_rwlock_clockwrlock, emulate_pthread_rwlock_clockwrlock;
semaphore_clock_wait sem_clockwait, emulate_sem_clockwait;
join_clock_wait pthread_clockjoin_np, emulate_pthread_clockjoin_np;
condition_clock_wait pthread_cond_clockwait, emulate_pthread_cond_clockwait;

#endif

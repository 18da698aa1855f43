/* POSIX barriers. */
#include <pthread.h>

#include "instrument/waits/waits.h"

DECLARE_REAL(pthread_barrier_wait);

EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    return WAIT(pthread_barrier_wait, barrier, NULL, pthread_error,
                REAL(pthread_barrier_wait)(barrier));
}

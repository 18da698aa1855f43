/* Waits for the end of a thread, POSIX and C11. */
#include <pthread.h>

#include "instrument/waits/clock_waits.h"
#include "instrument/waits/waits.h"
#include "libprofile/sys/thread_id.h"

DECLARE_REAL(pthread_join);
DECLARE_REAL(pthread_timedjoin_np);
DECLARE_REAL_CLOCK_WAIT(pthread_clockjoin_np);
DECLARE_REAL(thrd_join);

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

#ifndef INSTRUMENT_WAITS_MUTEXES_H
#define INSTRUMENT_WAITS_MUTEXES_H

#include <pthread.h>

#include "protocol/waits/blocking.h"

/* Returns `call`, or RELEASE_CALL_COUNT if an unlock would leave the mutex held, because it is
 * recursive and held more than once. A C11 mutex is a POSIX one inside. */
static inline enum release_call mutex_release(const void *mutex, enum release_call call)
{
    return ((const pthread_mutex_t *)mutex)->__data.__count > 1 ? RELEASE_CALL_COUNT : call;
}

#endif

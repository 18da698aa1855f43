#ifndef LIBPROFILE_SYS_THREAD_ID_H
#define LIBPROFILE_SYS_THREAD_ID_H

#include <pthread.h>
#include <stdint.h>

#include "libprofile/sys/relocation.h"

/* Returns a thread's kernel id, or 0 if it has ended. libc has no function for that, but the id of
 * a thread's CPU clock is built from it. */
static inline uint32_t thread_id_of(pthread_t thread)
{
    clockid_t clock;

    ensure_relocated();
    return thread && pthread_getcpuclockid(thread, &clock) == 0 ? (uint32_t)~clock >> 3 : 0;
}

#endif

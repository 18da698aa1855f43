#ifndef LIBPROFILE_SYS_THREAD_ID_H
#define LIBPROFILE_SYS_THREAD_ID_H

#include <pthread.h>
#include <stdint.h>

/* 0 if it has ended. The kernel builds a thread's CPU clock from its id, which libc gives no other
 * way to learn. */
static inline uint32_t thread_id_of(pthread_t thread)
{
    clockid_t clock;

    return thread && pthread_getcpuclockid(thread, &clock) == 0 ? (uint32_t)~clock >> 3 : 0;
}

#endif

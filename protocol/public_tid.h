/* The id under which a thread appears in buffers and in the trace. It is the thread's own, unless
 * the process is in a pid namespace that the manager is not in, where ids are not unique. */
#ifndef PROTOCOL_PUBLIC_TID_H
#define PROTOCOL_PUBLIC_TID_H

#include <stdbool.h>
#include <stdint.h>

/* No real thread id needs more than PID_BITS bits. */
enum { PID_BITS = 22, SYNTHETIC_TID_RANGES = 511 };

static inline bool tid_is_synthetic(uint32_t tid)
{
    return tid >> PID_BITS != 0;
}

/* `pid` and `tid` are as the process knows them, and `public_pid` is as the manager does. */
static inline uint32_t public_tid(uint32_t provider, uint32_t pid, uint32_t public_pid,
                                  uint32_t tid)
{
    if (pid == public_pid)
        return tid;
    return tid == pid ? public_pid : (provider % SYNTHETIC_TID_RANGES + 1) << PID_BITS | tid;
}

#endif

/* What a process knows of its own place in the session. libprofile/process/ changes it; the
 * writers only ask whether the process is still traced. */
#ifndef LIBPROFILE_IPC_TRACED_PROCESS_H
#define LIBPROFILE_IPC_TRACED_PROCESS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "libprofile/ipc/link.h"

enum tracing_state { PROCESS_JUST_FORKED, PROCESS_UNTRACED, PROCESS_TRACED };

/* It lies in memory that a fork zeroes, which is how a child learns that it is one. */
struct traced_process {
    /* Any thread may change this. The store of PROCESS_TRACED, in become_provider (process.c) or
     * vm_child_start, publishes the other members to traced_process_is_live. */
    _Atomic enum tracing_state state;

    /* Written by the thread that joins the session, and read-only while the process is traced. */
    uint32_t provider;
    uint32_t pid, public_pid; /* they differ inside a pid namespace that the manager is not in */
    bool is_late;             /* it ran detached before it joined */
    int supervisor;           /* the pid of the manager's supervisor if that is our child, or 0 */
};

/* Whether the process is part of a running session. False for NULL. Any thread may ask. */
static inline bool traced_process_is_live(const struct traced_process *process)
{
    return process && atomic_load(&process->state) == PROCESS_TRACED && link_is_up();
}

#endif

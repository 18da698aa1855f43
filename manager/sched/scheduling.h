/* When each thread ran, and on which CPU. A thread of the manager's asks the kernel, so that
 * nothing else ever waits for that. For the main thread, but for scheduling_add_stall. */
#ifndef MANAGER_SCHED_SCHEDULING_H
#define MANAGER_SCHED_SCHEDULING_H

#include <sys/types.h>

#include "manager/state/recording.h"

struct scheduling;

extern const struct event_family SCHEDULING_FAMILY;

static inline struct scheduling *scheduling_of(const struct recording *recording)
{
    return recording_family(recording, FAMILY_SCHEDULING);
}

/* Follows the threads of the process, and whatever they start, from a moment later. */
void scheduling_follow(struct scheduling *scheduling, pid_t pid);

/* Follows nobody, until told to again. */
void scheduling_stop(struct scheduling *scheduling);

/* If the thread blocked between these times, that was our doing: it shows as suspended. */
void scheduling_add_stall(struct scheduling *scheduling, struct fxt_thread thread, uint64_t start,
                          uint64_t end);

/* Around a fork of the manager. The copy has the records so far, and must not be freed. */
void scheduling_before_fork(struct scheduling *scheduling);
void scheduling_after_fork(struct scheduling *scheduling, bool is_copy);

/* Whether its thread is in the one slow system call, which the manager's exit would wait for. */
bool scheduling_delays_exit(const struct scheduling *scheduling);

#endif

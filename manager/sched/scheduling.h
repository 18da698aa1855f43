/* Records when each thread ran, and on which CPU. For the main thread, except
 * scheduling_add_stall, scheduling_take_off_cpu and scheduling_find_block, which are safe on any.
 */
#ifndef MANAGER_SCHED_SCHEDULING_H
#define MANAGER_SCHED_SCHEDULING_H

#include <sys/types.h>

#include "manager/sched/off_cpu_log.h"
#include "manager/state/recording.h"

struct scheduling;

extern const struct event_family SCHEDULING_FAMILY;

static inline struct scheduling *scheduling_of(const struct recording *recording)
{
    return recording_family(recording, FAMILY_SCHEDULING);
}

/* Follows the process's threads, and all that they start. It takes effect a moment later. */
void scheduling_follow(struct scheduling *scheduling, pid_t pid);

/* Stops following all threads, until scheduling_follow is called again. */
void scheduling_stop(struct scheduling *scheduling);

/* The thread was waiting for the manager between these times. If it blocked, it shows as
 * suspended. */
void scheduling_add_stall(struct scheduling *scheduling, struct fxt_thread thread, uint64_t start,
                          uint64_t end);

/* As off_cpu_log_take, once the switches up to `to` have been read. The result's `next` is no later
 * than they have been read to. */
struct off_cpu_time scheduling_take_off_cpu(struct scheduling *scheduling, uint32_t tid,
                                            uint64_t from, uint64_t to);

/* As off_cpu_log_find_block, once the switches up to `to` have been read. */
struct blocked_span scheduling_find_block(struct scheduling *scheduling, uint32_t tid,
                                          uint64_t time, uint64_t to);

/* See off_cpu_log_take_backlog. */
bool scheduling_take_backlog(struct scheduling *scheduling);

/* See perf_follower_delays_exit. */
bool scheduling_delays_exit(const struct scheduling *scheduling);

#endif

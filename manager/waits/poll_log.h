/* What polling has found out about the threads of a traced process, kept until their events have
 * been decoded that far. The main thread adds to it, and whoever decodes a thread takes from it.
 * Threads go by the ids in their buffers. Safe on any thread.
 *
 * A thread may block again and again without an event, so the log is bounded. Its oldest waits are
 * then counted at once, by their estimated times. A flight recorder drops them instead. */
#ifndef MANAGER_WAITS_POLL_LOG_H
#define MANAGER_WAITS_POLL_LOG_H

#include "manager/state/process_state.h"
#include "manager/waits/polled_wait.h"

extern const struct event_family POLLED_WAIT_FAMILY;

/* The end of a wait that the latest poll still found. */
#define STILL_WAITING UINT64_MAX

struct logged_wait {
    struct polled_wait wait;
    uint64_t first_seen, last_seen;
    uint64_t start, end; /* estimates: halfway to the polls before and after */
    /* The thread's earlier waits that have been counted at once. */
    uint64_t counted_ns[OFF_CPU_KINDS];
};

/* The thread is alive, and polling accounts for it from `time` on in that interval. */
void poll_log_add_thread(struct process_state *process, uint32_t tid, uint32_t interval,
                         uint64_t time);

/* The thread has ended. Its waits stay until they are taken. */
void poll_log_end_thread(struct process_state *process, uint32_t tid);

/* Returns the time that poll_log_add_thread gave for the interval, or 0. */
uint64_t poll_log_first_poll(struct process_state *process, uint32_t tid, uint32_t interval);

/* Adds a wait, whose end is STILL_WAITING. The next two apply to it, unless it has been taken. */
void poll_log_begin_wait(struct process_state *process, uint32_t tid,
                         const struct logged_wait *wait);
void poll_log_confirm_wait(struct process_state *process, uint32_t tid, uint64_t time, pid_t owner);
void poll_log_end_wait(struct process_state *process, uint32_t tid, uint64_t end);

/* At `time` the thread's wait, hooked or not, was for the process that has this id in the trace. */
void poll_log_set_awaited(struct process_state *process, uint32_t tid, uint64_t time, uint64_t pid);

/* Returns that id, if it was set at `since` or later, or else 0. */
uint64_t poll_log_awaited(struct process_state *process, uint32_t tid, uint64_t since);

/* When the thread's oldest wait was first seen; UINT64_MAX if it has none. */
uint64_t poll_log_next_wait(struct process_state *process, uint32_t tid);

/* Removes that wait, if it was first seen by `time`. Otherwise returns false. */
bool poll_log_take_wait(struct process_state *process, uint32_t tid, uint64_t time,
                        struct logged_wait *wait);

#endif

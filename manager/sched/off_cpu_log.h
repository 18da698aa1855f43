/* When each thread was off its CPU, kept until the thread's events have been decoded that far. Its
 * memory is bounded: where too many intervals pile up, neighbours are merged, and keep their sums.
 * It serves one thread at a time. */
#ifndef MANAGER_SCHED_OFF_CPU_LOG_H
#define MANAGER_SCHED_OFF_CPU_LOG_H

#include "manager/sched/switch_log.h"

struct off_cpu_log;

/* With `keeps_latest`, only the oldest intervals are merged. */
struct off_cpu_log *off_cpu_log_new(bool keeps_latest);
void off_cpu_log_free(struct off_cpu_log *log);

/* A thread's switches must come in the order of their times. They may repeat, and some may be
 * missing. */
void off_cpu_log_add(struct off_cpu_log *log, struct thread_switch entry);

/* The thread is followed from `time` on. It is ignored if a switch has shown that already. */
void off_cpu_log_found(struct off_cpu_log *log, uint32_t tid, uint64_t time, bool is_blocked);

bool off_cpu_log_is_empty(const struct off_cpu_log *log);

/* Whether so much has piled up since the last call that the threads' events should be decoded. */
bool off_cpu_log_take_backlog(struct off_cpu_log *log);

struct off_cpu_time {
    uint64_t blocked_ns, preempted_ns;
    /* These times are UINT64_MAX where there is none. */
    uint64_t next;           /* when the thread is next known to be off its CPU */
    uint64_t followed_since; /* nothing is known of earlier times */
    uint64_t exited;
};

/* One time that a thread was blocked. Its end is UINT64_MAX if it still is. */
struct blocked_span {
    uint64_t start, end;
};

/* Returns the block that includes `time`, or zeros if that is not known exactly. */
struct blocked_span off_cpu_log_find_block(const struct off_cpu_log *log, uint32_t tid,
                                           uint64_t time);

/* Returns the thread's time off its CPU between `from` and `to`, and forgets all before `to`. */
struct off_cpu_time off_cpu_log_take(struct off_cpu_log *log, uint32_t tid, uint64_t from,
                                     uint64_t to);

#endif

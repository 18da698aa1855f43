/* The context switches of a session, 16 bytes each, and the FXT scheduling records made from them.
 * It serves one thread at a time. */
#ifndef MANAGER_SCHED_SWITCH_LOG_H
#define MANAGER_SCHED_SWITCH_LOG_H

#include "manager/perf/perf_follower.h"
#include "manager/sched/switch_threads.h"
#include "manager/util/diagnostics.h"

enum switch_kind {
    SWITCH_IN,
    SWITCH_PREEMPTED,
    SWITCH_BLOCKED,
    SWITCH_STALLED, /* blocked on the manager; made only by switch_log_finish */
    SWITCH_EXITED,
    SWITCH_UNSEEN, /* still running when we stopped looking; likewise */

    /* These are not switches, and switch_log_finish removes them. */
    SWITCH_FOUND_READY, /* running or runnable when we began to look */
    SWITCH_STALL_BEGAN,
    SWITCH_STALL_ENDED,
    SWITCH_STOPPED_LOOKING, /* at every thread */
};

struct thread_switch {
    uint64_t time;
    uint64_t pid : TID_BITS, tid : TID_BITS, cpu : 16, kind : 4;
};

static inline struct thread_switch thread_switch(uint64_t time, struct fxt_thread thread, int cpu,
                                                 enum switch_kind kind)
{
    return (struct thread_switch){time, thread.pid & TID_MASK, thread.tid & TID_MASK, (uint16_t)cpu,
                                  kind & 0xf};
}

struct switch_log {
    GArray *switches;
    struct switch_threads *threads;
    uint64_t room, offered;
    uint64_t latest_time; /* of the entries that had room */
    uint64_t not_before;  /* switch_log_finish drops what is earlier */
    bool keeps_latest;    /* else the earliest */
};

void switch_log_init(struct switch_log *log, uint64_t room, bool keeps_latest,
                     struct trace_ids *ids);
void switch_log_clear(struct switch_log *log);

/* Entries may come in any order. They may repeat, and some may be missing. */
void switch_log_add(struct switch_log *log, struct thread_switch entry);

/* Tells the log of a thread's track that has ended, so that its switches get the same id. */
void switch_log_add_track(struct switch_log *log, const struct track *track);

/* Call it when no more will come. It sorts the switches, and repairs them so that each CPU has one
 * thread at a time and every run has both its ends. It notes what was left out. */
void switch_log_finish(struct switch_log *log, uint64_t now, struct diagnostics *diagnostics);

/* The archive must have named the threads of `table`. */
void switch_log_write(const struct switch_log *log, struct thread_table *table,
                      struct archive *archive);

#endif

/* One thread of an observed process: its name, and its waits as polling finds them. A wait is taken
 * to begin and to end halfway between two polls, so that the sum of many is right on average. For
 * the main thread. */
#ifndef MANAGER_OBSERVE_OBSERVED_THREAD_H
#define MANAGER_OBSERVE_OBSERVED_THREAD_H

#include "manager/observe/wait_finder.h"

struct observed_thread {
    struct recording *recording;
    struct track *track; /* its `time` is that of the latest poll */
    int64_t switches;    /* the kernel's count, at that poll */
    uint64_t gone_ns;    /* when it is taken to have ended; 0 until then */
    uint64_t wait_start; /* 0 if it is not blocked */
    struct polled_wait wait;
    bool was_polled; /* for waits */
};

/* `tid` is the trace's. */
struct observed_thread *observed_thread_new(struct recording *recording,
                                            struct process_info *process, pid_t os_tid,
                                            uint64_t tid, uint64_t began);

/* Returns whether it may have run since the last poll. With no `finder`, waits are not looked for.
 * Otherwise those of the `categories` are kept. */
bool observed_thread_poll(struct observed_thread *thread, struct wait_finder *finder,
                          uint32_t categories);

/* Counts its wait, if it has one, as one that never ended. The ids may be 0. */
void observed_thread_leave_stuck(struct observed_thread *thread, uint64_t owner_tid,
                                 uint64_t awaited_pid);

/* Ends its wait and its track, and frees it. */
void observed_thread_end(struct observed_thread *thread);

#endif

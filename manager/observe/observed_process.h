/* A process that is known only from the outside: its name, its threads and its resident size. For
 * the main thread. */
#ifndef MANAGER_OBSERVE_OBSERVED_PROCESS_H
#define MANAGER_OBSERVE_OBSERVED_PROCESS_H

#include "manager/calls/recent_rows.h"
#include "manager/observe/wait_finder.h"

struct observed_process;

/* Why the kernel does not let us look into the process, with the remedy; or NULL. */
const char *observed_process_obstacle(pid_t pid);

/* `categories` are the bits of those to record. It takes a reference to `info`. `thread_ids` maps
 * the kernel's ids of its live threads to the trace's, and is kept from one observation to the
 * next. */
struct observed_process *observed_process_new(struct recording *recording,
                                              struct wait_finder *finder, struct process_info *info,
                                              GHashTable *thread_ids, uint32_t categories);

/* Lists its threads, so that each is due for a poll. */
void observed_process_begin_round(struct observed_process *process);

/* Polls the next thread that is due. Returns false if there was none. Unless `children` is NULL, it
 * appends the pids of that thread's children, if there may be new ones. */
bool observed_process_poll_thread(struct observed_process *process, GArray *children);

/* Offers the waits that the latest polls found. */
void observed_process_offer_unfinished(const struct observed_process *process,
                                       struct recent_rows *rows, uint64_t now);

enum observation_end {
    OBSERVATION_PROCESS_LEFT,   /* it exited, or has begun to be traced */
    OBSERVATION_PROCESS_KILLED, /* by a signal, so its waits never ended */
    OBSERVATION_STOPPED,        /* it runs on, and its waits are unfinished too */
};

/* Adds what is left to the recording, and frees the process. */
void observed_process_end(struct observed_process *process, enum observation_end end);

#endif

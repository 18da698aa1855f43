/* Says what a blocked thread waits for, and from which stack, in the terms of the hooked waits. For
 * the main thread. */
#ifndef MANAGER_OBSERVE_WAIT_FINDER_H
#define MANAGER_OBSERVE_WAIT_FINDER_H

#include "manager/waits/wait_profile.h"

struct polled_wait {
    struct wait_site site;  /* its function is libc's if that is one that we hook, or else `call` */
    const char *call;       /* the system call */
    uint64_t address;       /* of a futex, or 0 */
    enum off_cpu_kind kind; /* OFF_CPU_LOCK for contention */
    uint64_t owner_address; /* where the lock keeps the id of its owner, or 0 */
    pid_t first_owner;      /* what was there when the wait was found */
};

struct wait_finder;

/* The stacks of its waits live as long as it does. */
struct wait_finder *wait_finder_new(struct recording *recording);
void wait_finder_free(struct wait_finder *finder);

/* Returns false if the thread is not blocked, or cannot be read. It notes a refusal. */
bool wait_finder_find(struct wait_finder *finder, pid_t pid, pid_t tid, struct polled_wait *wait);

/* Whether the kernel has ever refused to say where a thread is blocked. */
bool wait_finder_was_refused(const struct wait_finder *finder);

/* The thread that holds the lock now, by its id in the process's own namespace; 0 if unknown. */
pid_t wait_finder_owner(pid_t tid, const struct polled_wait *wait);

/* Call it when the process's code may have changed, and when it has ended. */
void wait_finder_forget_code(struct wait_finder *finder, pid_t pid);

#endif

/* Says what a blocked thread waits for, and from which stack, in the terms of the hooked waits. For
 * the main thread. */
#ifndef MANAGER_OBSERVE_WAIT_FINDER_H
#define MANAGER_OBSERVE_WAIT_FINDER_H

#include "manager/waits/polled_wait.h"

struct wait_finder;

/* The stacks of its waits live as long as it does. With `warns`, a refusal is in the exit message
 * as well as the trace. */
struct wait_finder *wait_finder_new(struct recording *recording, bool warns);
void wait_finder_free(struct wait_finder *finder);

/* Returns a time at which the thread was in the wait. It is 0 if the thread is not blocked, or is
 * waiting for our own library. If the kernel refuses to say more, the wait has no stack and awaits
 * the kernel. */
uint64_t wait_finder_find(struct wait_finder *finder, pid_t pid, pid_t tid,
                          struct polled_wait *wait);

/* The thread that holds the lock now, by its id in the process's own namespace; 0 if unknown. */
pid_t wait_finder_owner(pid_t tid, const struct polled_wait *wait);

/* Call it when the process's code may have changed, and when it has ended. */
void wait_finder_forget_code(struct wait_finder *finder, pid_t pid);

#endif

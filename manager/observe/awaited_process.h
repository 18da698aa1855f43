/* Finds the process that a blocked thread depends on: the child that it waits for, the holder of a
 * file's lock, or the holder of a pipe's other end. Pids are the manager's. */
#ifndef MANAGER_OBSERVE_AWAITED_PROCESS_H
#define MANAGER_OBSERVE_AWAITED_PROCESS_H

#include <glib.h>
#include <sys/types.h>

/* The thread's wait is of a kind that depends on no process. */
enum { AWAITS_NO_PROCESS = -1 };

/* Returns 0 unless there is exactly one. A pipe's other end is looked for among the keys of `pids`,
 * which may be NULL. */
pid_t awaited_process(pid_t pid, pid_t tid, GHashTable *pids);

#endif

/* Tells the main loop when processes die, and of what. They need not be the manager's children. */
#ifndef MANAGER_UTIL_PROCESS_WATCH_H
#define MANAGER_UTIL_PROCESS_WATCH_H

#include <sys/types.h>

struct process_watch;

enum { STATUS_UNKNOWN = -1 };

/* `status` is as wait() gives it, or STATUS_UNKNOWN. */
typedef void death_handler(void *context, pid_t pid, int status);

struct process_watch *process_watch_new(death_handler *handler, void *context);
void process_watch_free(struct process_watch *watch);

/* Nothing happens if it is already watched. If it is already dead, the handler hears of it later.
 */
void process_watch_add(struct process_watch *watch, pid_t pid);

/* Reports the deaths that are known by now, so that a pid that turns up next is not mistaken for
 * the process that had it before. */
void process_watch_catch_up(struct process_watch *watch);

#endif

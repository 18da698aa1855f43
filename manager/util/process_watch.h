/* Tells the main loop when a process dies, and how. The process need not be a child of the manager.
 * For the main thread. */
#ifndef MANAGER_UTIL_PROCESS_WATCH_H
#define MANAGER_UTIL_PROCESS_WATCH_H

#include <sys/types.h>

struct process_watch;

enum { STATUS_UNKNOWN = -1 };

/* `status` is as wait() gives it, or STATUS_UNKNOWN. */
typedef void death_handler(void *context, pid_t pid, int status);

struct process_watch *process_watch_new(death_handler *handler, void *context);
void process_watch_free(struct process_watch *watch);

/* Does nothing if the process is watched already. If it is dead already, the handler is called
 * later. */
void process_watch_add(struct process_watch *watch, pid_t pid);

/* Calls the handler for each death that is known by now. Call it before trusting a pid, which may
 * have been reused. */
void process_watch_catch_up(struct process_watch *watch);

#endif

/* The latest threads that perf has reported, with their names and lifetimes. It knows of threads
 * that come and go too quickly to be found in /proc. Safe on any thread. */
#ifndef MANAGER_PERF_TASK_LOG_H
#define MANAGER_PERF_TASK_LOG_H

#include <glib.h>

#include "manager/perf/perf_rings.h"
#include "protocol/requests.h"

struct logged_task {
    uint32_t pid, tid;               /* the kernel's */
    uint64_t began, ended;           /* `ended` is 0 until then */
    uint32_t parent_pid, parent_tid; /* 0 if unknown */
    char name[THREAD_NAME_BYTES];
};

struct task_log;

struct task_log *task_log_new(void);
void task_log_free(struct task_log *log);

/* For a thread that was there before the event. */
void task_log_add_existing(struct task_log *log, pid_t pid, pid_t tid, uint64_t time);

/* Takes forks, exits and new names, and ignores other records. */
void task_log_add_record(struct task_log *log, const struct perf_record *record);

/* The first process that the thread has started since `time`, or 0. */
pid_t task_log_find_child(struct task_log *log, pid_t parent_tid, uint64_t time);

/* Returns a new array of struct logged_task, oldest first. */
GArray *task_log_list(struct task_log *log);

#endif

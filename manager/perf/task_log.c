#include "manager/perf/task_log.h"

#include "manager/util/locked.h"
#include "manager/util/procfs.h"

enum { MAX_TASKS = 1 << 16 };

struct entry {
    struct logged_task task;
    GList link;
};

struct task_log {
    GMutex lock;
    GHashTable *by_tid;
    GQueue by_age;
};

struct task_log *task_log_new(void)
{
    struct task_log *log = g_new0(struct task_log, 1);

    log->by_tid = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return log;
}

void task_log_free(struct task_log *log)
{
    g_hash_table_unref(log->by_tid);
    g_free(log);
}

static struct entry *find(const struct task_log *log, uint32_t tid)
{
    return g_hash_table_lookup(log->by_tid, GUINT_TO_POINTER(tid));
}

static void add(struct task_log *log, struct logged_task task, const char *name)
{
    struct entry *entry = g_new(struct entry, 1), *dropped = find(log, task.tid);

    *entry = (struct entry){task, {.data = entry}};
    g_strlcpy(entry->task.name, name, sizeof task.name);
    if (!dropped && log->by_age.length == MAX_TASKS)
        dropped = g_queue_peek_head(&log->by_age);
    if (dropped) {
        g_queue_unlink(&log->by_age, &dropped->link);
        g_hash_table_remove(log->by_tid, GUINT_TO_POINTER(dropped->task.tid));
    }
    g_hash_table_insert(log->by_tid, GUINT_TO_POINTER(task.tid), entry);
    g_queue_push_tail_link(&log->by_age, &entry->link);
}

void task_log_add_existing(struct task_log *log, pid_t pid, pid_t tid, uint64_t time)
{
    g_autofree char *name = procfs_read_thread(pid, tid, "comm");
    LOCKED(&log->lock);

    add(log, (struct logged_task){(uint32_t)pid, (uint32_t)tid, time},
        name ? g_strchomp(name) : "");
}

/* A new name comes after the pid and the tid. */
void task_log_add_record(struct task_log *log, const struct perf_record *record)
{
    const uint32_t type = record->header->type;
    const struct perf_task *task = (const void *)(record->header + 1);
    const uint32_t *ids = (const void *)(record->header + 1);
    struct entry *entry;

    if (type != PERF_RECORD_FORK && type != PERF_RECORD_EXIT && type != PERF_RECORD_COMM)
        return;
    LOCKED(&log->lock);
    if (type == PERF_RECORD_FORK) {
        entry = find(log, task->parent_tid);
        add(log,
            (struct logged_task){task->pid, task->tid, record->id.time, 0, task->parent_pid,
                                 task->parent_tid},
            entry ? entry->task.name : "");
    } else if (type == PERF_RECORD_EXIT && (entry = find(log, task->tid))) {
        entry->task.ended = record->id.time;
    } else if (type == PERF_RECORD_COMM && (entry = find(log, ids[1]))) {
        g_strlcpy(entry->task.name, (const char *)(ids + 2), sizeof entry->task.name);
    }
}

pid_t task_log_find_child(struct task_log *log, pid_t parent_tid, uint64_t time)
{
    LOCKED(&log->lock);
    pid_t first = 0;

    for (const GList *link = log->by_age.tail; link && parent_tid; link = link->prev) {
        const struct logged_task *task = &((const struct entry *)link->data)->task;
        if (task->began < time)
            break;
        if (task->parent_tid == (uint32_t)parent_tid && task->pid == task->tid)
            first = (pid_t)task->pid;
    }
    return first;
}

GArray *task_log_list(struct task_log *log)
{
    LOCKED(&log->lock);
    GArray *tasks = g_array_new(false, false, sizeof(struct logged_task));

    for (const GList *link = log->by_age.head; link; link = link->next)
        g_array_append_val(tasks, ((const struct entry *)link->data)->task);
    return tasks;
}

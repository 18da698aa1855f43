#include "manager/observe/awaited_process.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "manager/observe/blocked_thread.h"
#include "manager/observe/system_calls.h"
#include "manager/util/procfs.h"

/* How many of each process's descriptors are read. A pipe is nearly always among the first. */
enum { MAX_DESCRIPTORS = 1024 };

static pid_t find_child(const struct blocked_thread *thread)
{
    const pid_t named = thread->call == SYS_wait4       ? (pid_t)thread->arguments[0]
                        : thread->arguments[0] == P_PID ? (pid_t)thread->arguments[1]
                                                        : 0;
    g_autoptr(GArray) children = procfs_children(thread->pid, 0);

    if (children->len == 1)
        return g_array_index(children, pid_t, 0);
    return named > 0 ? procfs_find_child(thread->pid, named, false) : 0;
}

/* /proc/locks has a line for each lock, "1: FLOCK ADVISORY WRITE PID ...", and after it one for
 * each waiter, with "->" after the number. A lock of an open file description has -1 for a pid. */
static pid_t find_lock_holder(pid_t waiter)
{
    g_autofree char *text = NULL;
    pid_t holder = 0;

    if (!g_file_get_contents("/proc/locks", &text, NULL, NULL))
        return 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *mode =
            strstr(line, " READ ") ? strstr(line, " READ ") : strstr(line, " WRITE ");
        const pid_t pid = mode ? (pid_t)g_ascii_strtoll(strchr(mode + 1, ' '), NULL, 10) : 0;
        if (!strstr(line, "->"))
            holder = MAX(pid, 0);
        else if (pid == waiter)
            return holder;
    }
    return 0;
}

/* The permissions of a descriptor's link say how it was opened. */
static bool holds_end(pid_t pid, const char *pipe, mode_t access)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
    const char *name;

    for (int i = 0; descriptors && i < MAX_DESCRIPTORS && (name = g_dir_read_name(descriptors));
         i++) {
        g_autofree char *link = g_build_filename(folder, name, NULL);
        g_autofree char *target = g_file_read_link(link, NULL);
        struct stat status;
        if (g_strcmp0(target, pipe) == 0 && lstat(link, &status) == 0 && status.st_mode & access)
            return true;
    }
    return false;
}

/* A named pipe is told by the kernel function that blocks, since a stat could hang on a network. */
static bool is_pipe(const struct blocked_thread *thread, const char *target)
{
    g_autofree char *channel = procfs_read_thread(thread->pid, thread->tid, "wchan");

    return target && (g_str_has_prefix(target, "pipe:") || (channel && strstr(channel, "pipe_")));
}

static pid_t find_other_end(const struct blocked_thread *thread, bool is_reading, GHashTable *pids)
{
    g_autofree char *pipe = procfs_descriptor(thread->pid, thread->tid, (int)thread->arguments[0]);
    GHashTableIter all;
    pid_t holder = 0;
    void *pid;

    if (!pids || !is_pipe(thread, pipe))
        return AWAITS_NO_PROCESS;
    for (g_hash_table_iter_init(&all, pids); g_hash_table_iter_next(&all, &pid, NULL);) {
        if (!holds_end(GPOINTER_TO_INT(pid), pipe, is_reading ? S_IWUSR : S_IRUSR))
            continue;
        if (holder)
            return 0;
        holder = GPOINTER_TO_INT(pid);
    }
    return holder;
}

pid_t awaited_process(pid_t pid, pid_t tid, GHashTable *pids)
{
    struct blocked_thread thread;

    if (blocked_thread_read(&thread, pid, tid, NULL) != 0)
        return 0;
    const struct system_call call = system_call_of(thread.call);
    if (call.awaits == AWAITS_CHILD)
        return find_child(&thread);
    if (call.subject != SUBJECT_DESCRIPTOR || call.awaits == AWAITS_EVENT)
        return AWAITS_NO_PROCESS;
    return call.awaits == AWAITS_LOCK ? find_lock_holder(pid)
                                      : find_other_end(&thread, call.awaits == AWAITS_INPUT, pids);
}

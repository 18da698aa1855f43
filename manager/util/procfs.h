/* Reads what /proc knows of a process. Pids are in the manager's namespace unless stated otherwise.
 * Where /proc has no answer, the result is 0, NULL or empty. The caller frees every string and
 * array. Safe on any thread. */
#ifndef MANAGER_UTIL_PROCFS_H
#define MANAGER_UTIL_PROCFS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The text of /proc/PID/NAME. */
char *procfs_read(pid_t pid, const char *name);

/* The text of /proc/PID/task/TID/NAME. */
char *procfs_read_thread(pid_t pid, pid_t tid, const char *name);

/* The number in a field such as "VmRSS" of a status file's text, or -1 if there is no such
 * field. */
int64_t procfs_status_number(const char *status, const char *field);

/* The first letter of a field such as "State", or 0. */
char procfs_status_letter(const char *status, const char *field);

/* Indexes into the result of procfs_stat. */
enum {
    STAT_STATE = 0,
    STAT_FLAGS = 6,
    STAT_THREADS = 17,
    STAT_STACK_TOP = 25,
    STAT_PENDING_SIGNALS = 28,
    STAT_CPU = 36,
    STAT_EXIT_CODE = 49,
    STAT_FIELDS
};

/* The fields of a thread's stat file that follow its name: at least STAT_FIELDS, or NULL. */
GStrv procfs_stat(pid_t pid, pid_t tid);

/* The stack pointer with which the main thread started. */
uint64_t procfs_stack_top(pid_t pid);

/* The process's arguments. */
GStrv procfs_command(pid_t pid);

/* A path by which the manager reaches the file that the process calls `path`. The process may have
 * another root or working directory. An empty `path` means its executable. */
char *procfs_path(pid_t pid, const char *path);

/* Where a descriptor's link leads, such as a path or "pipe:[7]". */
char *procfs_descriptor(pid_t pid, pid_t tid, int fd);

/* Removes what /proc adds to the path of a file that has been deleted. */
void cut_deleted_mark(char *path);

/* The text of /proc/PID/maps, even if the main thread has ended. */
char *procfs_maps(pid_t pid);

/* A line of that file. */
struct maps_line {
    uint64_t start, end, offset, inode;
    const char *path; /* it may be empty, or a name such as "[vdso]" */
};

/* Moves `*text`, the rest of that file, past its next line of code. `line` then points into it. */
bool procfs_next_code(char **text, struct maps_line *line);

/* The setting kernel.yama.ptrace_scope; 0 without Yama. */
int procfs_yama_scope(void);

/* The pid that the process has in its own pid namespace. */
pid_t procfs_own_pid(pid_t pid);

pid_t procfs_parent(pid_t pid);

/* An array of pid_t: the ids of the process's threads. */
GArray *procfs_threads(pid_t pid);

/* An array of pid_t: one thread's children, oldest first. A `tid` of 0 means all threads. */
GArray *procfs_children(pid_t pid, pid_t tid);

/* The child of `parent` whose pid is `inner_pid` in the parent's pid namespace or, with
 * `in_its_own`, in the child's own namespace. */
pid_t procfs_find_child(pid_t parent, pid_t inner_pid, bool in_its_own);

#endif

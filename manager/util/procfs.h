/* What /proc knows of other processes. Pids are as the manager sees them, unless it says otherwise.
 * Each answer is 0, false or empty where /proc cannot tell. */
#ifndef MANAGER_UTIL_PROCFS_H
#define MANAGER_UTIL_PROCFS_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* The text of /proc/PID/NAME, or NULL. */
char *procfs_read(pid_t pid, const char *name);

/* A path that leads the manager to what `path` means to that process, which may have its own root
 * and its own folder. An empty one means its executable. */
char *procfs_path(pid_t pid, const char *path);

pid_t procfs_parent(pid_t pid);

/* A new array of the pid_t of one thread's children, oldest first; of all threads' for a `tid` of
 * 0.
 */
GArray *procfs_children(pid_t pid, pid_t tid);

/* The child of `parent` that goes by `inner_pid` in the pid namespace of the parent or, with
 * `in_its_own`, in its own. */
pid_t procfs_find_child(pid_t parent, pid_t inner_pid, bool in_its_own);

#endif

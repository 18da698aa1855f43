#include "manager/util/procfs.h"

#include <string.h>

char *procfs_read(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;

    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

char *procfs_path(pid_t pid, const char *path)
{
    static const char OWN[] = "/proc/self/";

    if (!*path)
        return g_strdup_printf("/proc/%d/exe", pid);
    if (g_str_has_prefix(path, OWN))
        return g_strdup_printf("/proc/%d/%s", pid, path + strlen(OWN));
    return g_strdup_printf("/proc/%d/%s/%s", pid, g_path_is_absolute(path) ? "root" : "cwd", path);
}

static void append_pids(GArray *pids, const char *text)
{
    char *end;

    for (pid_t pid; text && (pid = (pid_t)g_ascii_strtoll(text, &end, 10)) > 0; text = end)
        g_array_append_val(pids, pid);
}

static GArray *pids_in_status(pid_t pid, const char *label)
{
    g_autofree char *status = procfs_read(pid, "status");
    const char *line = status ? strstr(status, label) : NULL;
    GArray *pids = g_array_new(true, false, sizeof(pid_t));

    append_pids(pids, line ? line + strlen(label) : NULL);
    return pids;
}

pid_t procfs_parent(pid_t pid)
{
    g_autoptr(GArray) pids = pids_in_status(pid, "\nPPid:");

    return pids->len > 0 ? g_array_index(pids, pid_t, 0) : 0;
}

static void append_children(GArray *children, pid_t pid, pid_t tid)
{
    g_autofree char *name = g_strdup_printf("task/%d/children", tid);
    g_autofree char *text = procfs_read(pid, name);

    append_pids(children, text);
}

GArray *procfs_children(pid_t pid, pid_t tid)
{
    GArray *children = g_array_new(false, false, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = tid ? NULL : g_dir_open(path, 0, NULL);

    if (tid)
        append_children(children, pid, tid);
    for (const char *name; tasks && (name = g_dir_read_name(tasks));)
        append_children(children, pid, (pid_t)g_ascii_strtoll(name, NULL, 10));
    return children;
}

/* Its pid in each namespace that it is in, from the manager's inwards. */
static GArray *pids_by_namespace(pid_t pid)
{
    return pids_in_status(pid, "\nNSpid:");
}

pid_t procfs_find_child(pid_t parent, pid_t inner_pid, bool in_its_own)
{
    g_autoptr(GArray) parents_pids = pids_by_namespace(parent);
    g_autoptr(GArray) children = procfs_children(parent, 0);

    /* Newest first, since the first of each new namespace is pid 1. */
    for (guint i = children->len; i-- > 0;) {
        g_autoptr(GArray) pids = pids_by_namespace(g_array_index(children, pid_t, i));
        const guint depth = in_its_own ? pids->len : parents_pids->len;
        if (depth > 0 && depth <= pids->len && g_array_index(pids, pid_t, depth - 1) == inner_pid)
            return g_array_index(children, pid_t, i);
    }
    return 0;
}

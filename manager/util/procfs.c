#include "manager/util/procfs.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static char *read_file(pid_t pid, const char *name, gsize *size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;

    g_file_get_contents(path, &text, size, NULL);
    return text;
}

char *procfs_read(pid_t pid, const char *name)
{
    return read_file(pid, name, NULL);
}

char *procfs_read_thread(pid_t pid, pid_t tid, const char *name)
{
    g_autofree char *path = g_strdup_printf("task/%d/%s", tid, name);

    return procfs_read(pid, path);
}

static const char *status_value(const char *status, const char *field)
{
    const size_t length = strlen(field);

    for (const char *line = status; line && (line = strchr(line, '\n'));)
        if (strncmp(++line, field, length) == 0 && line[length] == ':')
            return line + length + 1;
    return NULL;
}

int64_t procfs_status_number(const char *status, const char *field)
{
    const char *value = status_value(status, field);

    return value ? g_ascii_strtoll(value, NULL, 10) : -1;
}

char procfs_status_letter(const char *status, const char *field)
{
    const char *value = status_value(status, field);

    return (char)(value ? value[strspn(value, " \t")] : 0);
}

GStrv procfs_stat(pid_t pid, pid_t tid)
{
    g_autofree char *text = procfs_read_thread(pid, tid, "stat");
    /* The name may itself hold spaces and parentheses. */
    const char *after_name = text ? g_strrstr(text, ") ") : NULL;
    g_auto(GStrv) fields = after_name ? g_strsplit(after_name + 2, " ", 0) : NULL;

    return fields && g_strv_length(fields) >= STAT_FIELDS ? g_steal_pointer(&fields) : NULL;
}

uint64_t procfs_stack_top(pid_t pid)
{
    g_auto(GStrv) fields = procfs_stat(pid, pid);

    return fields ? g_ascii_strtoull(fields[STAT_STACK_TOP], NULL, 10) : 0;
}

GStrv procfs_command(pid_t pid)
{
    gsize size = 0;
    g_autofree char *text = read_file(pid, "cmdline", &size);
    GPtrArray *words = g_ptr_array_new();

    for (gsize at = 0; text && at < size; at += strlen(text + at) + 1)
        g_ptr_array_add(words, g_strdup(text + at));
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, false);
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

char *procfs_descriptor(pid_t pid, pid_t tid, int fd)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/task/%d/fd/%d", pid, tid, fd);

    return g_file_read_link(link, NULL);
}

void cut_deleted_mark(char *path)
{
    static const char MARK[] = " (deleted)";

    if (g_str_has_suffix(path, MARK))
        path[strlen(path) - strlen(MARK)] = '\0';
}

char *procfs_maps(pid_t pid)
{
    char *text = procfs_read(pid, "maps");
    g_autoptr(GArray) tids = text && !*text ? procfs_threads(pid) : NULL;

    for (guint i = 0; tids && i < tids->len && !(text && *text); i++) {
        g_free(text);
        text = procfs_read_thread(pid, g_array_index(tids, pid_t, i), "maps");
    }
    return text;
}

bool procfs_next_code(char **text, struct maps_line *line)
{
    for (const char *next; (next = strsep(text, "\n"));) {
        char permissions[5];
        int length;
        // NOLINTNEXTLINE(cert-err34-c): the kernel writes these numbers
        if (sscanf(next, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &line->start,
                   &line->end, permissions, &line->offset, &line->inode, &length) == 5 &&
            permissions[2] == 'x') {
            line->path = next + length;
            return true;
        }
    }
    return false;
}

pid_t procfs_parent(pid_t pid)
{
    g_autofree char *status = procfs_read(pid, "status");
    const int64_t parent = procfs_status_number(status, "PPid");

    return (pid_t)MAX(parent, 0);
}

GArray *procfs_threads(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    GArray *threads = g_array_new(false, false, sizeof(pid_t));

    for (const char *name; tasks && (name = g_dir_read_name(tasks));)
        append_pids(threads, name);
    return threads;
}

static void append_children(GArray *children, pid_t pid, pid_t tid)
{
    g_autofree char *text = procfs_read_thread(pid, tid, "children");

    append_pids(children, text);
}

GArray *procfs_children(pid_t pid, pid_t tid)
{
    GArray *children = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GArray) threads = tid ? NULL : procfs_threads(pid);

    if (tid)
        append_children(children, pid, tid);
    for (guint i = 0; threads && i < threads->len; i++)
        append_children(children, pid, g_array_index(threads, pid_t, i));
    return children;
}

/* The process's pid in each of its namespaces, from the manager's inwards. */
static GArray *pids_by_namespace(pid_t pid)
{
    g_autofree char *status = procfs_read(pid, "status");
    GArray *pids = g_array_new(false, false, sizeof(pid_t));

    append_pids(pids, status_value(status, "NSpid"));
    return pids;
}

int procfs_yama_scope(void)
{
    g_autofree char *text = NULL;

    g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &text, NULL, NULL);
    return text ? (int)g_ascii_strtoll(text, NULL, 10) : 0;
}

pid_t procfs_own_pid(pid_t pid)
{
    g_autoptr(GArray) pids = pids_by_namespace(pid);

    return pids->len > 0 ? g_array_index(pids, pid_t, pids->len - 1) : pid;
}

pid_t procfs_find_child(pid_t parent, pid_t inner_pid, bool in_its_own)
{
    g_autoptr(GArray) parents_pids = pids_by_namespace(parent);
    g_autoptr(GArray) children = procfs_children(parent, 0);

    /* Newest first, since every new namespace has a process with pid 1. */
    for (guint i = children->len; i-- > 0;) {
        g_autoptr(GArray) pids = pids_by_namespace(g_array_index(children, pid_t, i));
        const guint depth = in_its_own ? pids->len : parents_pids->len;
        if (depth > 0 && depth <= pids->len && g_array_index(pids, pid_t, depth - 1) == inner_pid)
            return g_array_index(children, pid_t, i);
    }
    return 0;
}

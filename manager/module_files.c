#include "manager/module_files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED " (deleted)"

static int open_regular_file(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static char *path_of_descriptor(int fd)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    char *path = g_file_read_link(link, NULL);

    if (path && g_str_has_suffix(path, DELETED))
        path[strlen(path) - strlen(DELETED)] = '\0';
    return path;
}

/* The path as that process sees it, which may have its own root and its own folder. */
static char *path_through_process(pid_t pid, const char *path)
{
    static const char OWN[] = "/proc/self/";

    if (!*path)
        return g_strdup_printf("/proc/%d/exe", pid);
    if (g_str_has_prefix(path, OWN))
        return g_strdup_printf("/proc/%d/%s", pid, path + strlen(OWN));
    return g_strdup_printf("/proc/%d/%s/%s", pid, g_path_is_absolute(path) ? "root" : "cwd", path);
}

struct module *module_of_process(struct code *code, pid_t pid, const char *path,
                                 struct fxt_bytes build_id)
{
    g_autofree char *through_process = path_through_process(pid, path);
    const int fd = open_regular_file(through_process);
    g_autofree char *whole = fd >= 0 && !g_path_is_absolute(path) ? path_of_descriptor(fd) : NULL;

    return code_module(code, whole ? whole : *path ? path : "executable", build_id, fd);
}

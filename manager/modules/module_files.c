#include "manager/modules/module_files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fxt/file/scratch.h"
#include "manager/util/procfs.h"

#define DELETED " (deleted)"

static int open_regular_file(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static char *path_behind(int fd)
{
    g_autofree char *link = path_of_descriptor(fd);
    char *path = g_file_read_link(link, NULL);

    if (path && g_str_has_suffix(path, DELETED))
        path[strlen(path) - strlen(DELETED)] = '\0';
    return path;
}

struct module *module_of_process(struct symbol_registry *symbols, pid_t pid, const char *path,
                                 struct fxt_bytes build_id)
{
    g_autofree char *through_process = procfs_path(pid, path);
    const int fd = open_regular_file(through_process);
    g_autofree char *whole = fd >= 0 && !g_path_is_absolute(path) ? path_behind(fd) : NULL;

    return symbol_registry_module(symbols,
                                  whole   ? whole
                                  : *path ? path
                                          : "executable",
                                  build_id, fd);
}

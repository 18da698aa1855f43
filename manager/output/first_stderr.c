#include "manager/output/first_stderr.h"

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fxt/file/scratch.h"
#include "manager/util/procfs.h"
#include "protocol/kernel.h"

enum { HOLD_MS = 200 };

struct first_stderr {
    char *path; /* NULL if it has none */
    struct stat status;
    int pipe_handle, held_fd; /* or -1 */
    guint hold_timer;
};

struct first_stderr *first_stderr_new(pid_t pid)
{
    struct first_stderr *first = g_new0(struct first_stderr, 1);
    g_autofree char *link = procfs_path(pid, "/proc/self/fd/2");

    first->pipe_handle = first->held_fd = -1;
    if (stat(link, &first->status) < 0)
        return first;
    if (S_ISREG(first->status.st_mode) || S_ISCHR(first->status.st_mode))
        first->path = g_file_read_link(link, NULL);
    if (S_ISFIFO(first->status.st_mode) &&
        (first->pipe_handle = open(link, O_PATH | O_CLOEXEC)) >= 0)
        first->path = path_of_descriptor(first->pipe_handle);
    return first;
}

static gboolean let_go(void *pointer)
{
    struct first_stderr *first = pointer;

    g_clear_handle_id(&first->hold_timer, g_source_remove);
    if (first->held_fd >= 0)
        close(first->held_fd);
    first->held_fd = -1;
    return G_SOURCE_REMOVE;
}

void first_stderr_free(struct first_stderr *first)
{
    let_go(first);
    if (first->pipe_handle >= 0)
        close(first->pipe_handle);
    g_free(first->path);
    g_free(first);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_uid == b->st_uid;
}

static int open_again(const struct first_stderr *first)
{
    const int flags = O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC;
    const int fd =
        first->path ? open(first->path, first->pipe_handle < 0 ? flags | O_NOFOLLOW : flags) : -1;
    struct stat status;

    if (fd < 0 || (fstat(fd, &status) == 0 && is_same_file(&status, &first->status)))
        return fd;
    close(fd);
    return -1;
}

void first_stderr_hold(struct first_stderr *first)
{
    if (first->pipe_handle >= 0 && first->held_fd < 0 && (first->held_fd = open_again(first)) >= 0)
        first->hold_timer = g_timeout_add(HOLD_MS, let_go, first);
}

void first_stderr_print(struct first_stderr *first, const char *text)
{
    const int fd = *text ? open_again(first) : -1;

    if (fd >= 0) {
        KERNEL(write, fd, text, strlen(text));
        close(fd);
    }
    let_go(first);
}

#include "manager/first_stderr.h"

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/kernel.h"

struct first_stderr {
    char *path; /* NULL if it has none */
    struct stat status;
};

struct first_stderr *first_stderr_new(pid_t pid)
{
    struct first_stderr *first = g_new0(struct first_stderr, 1);
    g_autofree char *link = g_strdup_printf("/proc/%d/fd/%d", pid, STDERR_FILENO);

    if (stat(link, &first->status) == 0 &&
        (S_ISREG(first->status.st_mode) || S_ISCHR(first->status.st_mode)))
        first->path = g_file_read_link(link, NULL);
    return first;
}

void first_stderr_free(struct first_stderr *first)
{
    g_free(first->path);
    g_free(first);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_uid == b->st_uid;
}

void first_stderr_print(const struct first_stderr *first, const char *text)
{
    struct stat status;

    if (!first->path || !*text)
        return;
    int fd =
        open(first->path, O_WRONLY | O_APPEND | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    if (fstat(fd, &status) == 0 && is_same_file(&status, &first->status))
        KERNEL(write, fd, text, strlen(text));
    close(fd);
}

#include "fxt/file/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fxt/file/scratch.h"

enum { NEW_FILE_MODE = 0666, NAMING_ATTEMPTS = 100 };

struct fxt_output {
    char *path; /* as the user gave it */
    int fd;
    int folder;      /* where the file will appear; -1 when it is written directly */
    char *name;      /* in that folder */
    char *temporary; /* the name that it has meanwhile, if any */
};

static void set_error(const struct fxt_output *output, GError **error)
{
    int cause = errno;
    g_set_error(error, G_FILE_ERROR, (int)g_file_error_from_errno(cause), "cannot write %s: %s",
                output->path, g_strerror(cause));
}

static bool create_named(struct fxt_output *output, const char *name)
{
    output->fd = openat(output->folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
    return output->fd >= 0;
}

static bool link_unnamed(struct fxt_output *output, const char *name)
{
    g_autofree char *path = path_of_descriptor(output->fd);
    return linkat(AT_FDCWD, path, output->folder, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool take_temporary_name(struct fxt_output *output,
                                bool (*take)(struct fxt_output *, const char *))
{
    for (int attempt = 0; attempt < NAMING_ATTEMPTS; attempt++) {
        g_autofree char *name = g_strdup_printf(".fxtprof-%08x.tmp", g_random_int());
        if (take(output, name)) {
            output->temporary = g_steal_pointer(&name);
            return true;
        }
        if (errno != EEXIST)
            break;
    }
    return false;
}

/* Needs a file system with O_TMPFILE, and /proc to give the file its name later. */
static bool create_unnamed(struct fxt_output *output)
{
    output->fd = openat(output->folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, NEW_FILE_MODE);
    if (output->fd < 0)
        return false;
    g_autofree char *path = path_of_descriptor(output->fd);
    if (access(path, F_OK) == 0)
        return true;
    close(output->fd);
    output->fd = -1;
    return false;
}

static bool stage(struct fxt_output *output, const char *destination)
{
    g_autofree char *folder = g_path_get_dirname(destination);
    output->name = g_path_get_basename(destination);
    output->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return output->folder >= 0 &&
           (create_unnamed(output) || take_temporary_name(output, create_named));
}

/* Returns the name under which the open file can be replaced, or NULL if it has none. */
static char *replaceable_name(const char *path, const struct stat *opened)
{
    if (g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
        g_str_has_prefix(path, "/proc/"))
        return NULL; /* whoever passed the descriptor expects the data in that very file */
    char *resolved = realpath(path, NULL);
    struct stat named;
    if (resolved && lstat(resolved, &named) == 0 && named.st_dev == opened->st_dev &&
        named.st_ino == opened->st_ino)
        return resolved;
    free(resolved);
    return NULL;
}

/* Opens the path before replacing it, so that the kernel applies its rules on permissions and on
 * links in shared folders, as it would for a shell. */
static bool open_existing(struct fxt_output *output)
{
    bool dangling = access(output->path, F_OK) < 0 && errno == ENOENT;
    struct stat status;
    output->fd = open(output->path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, NEW_FILE_MODE);
    if (output->fd < 0 || fstat(output->fd, &status) < 0)
        return false;
    if (!S_ISREG(status.st_mode))
        return true;
    g_autofree char *destination = replaceable_name(output->path, &status);
    if (!destination)
        return ftruncate(output->fd, 0) == 0;
    close(output->fd);
    output->fd = -1;
    if (dangling && status.st_size == 0)
        unlink(destination);
    if (!stage(output, destination))
        return false;
    fchmod(output->fd, status.st_mode & ACCESSPERMS); /* not every file system has modes */
    return true;
}

static bool open_path(struct fxt_output *output)
{
    struct stat status;
    if (strcmp(output->path, "-") == 0) {
        output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        return output->fd >= 0;
    }
    if (lstat(output->path, &status) == 0)
        return open_existing(output);
    return errno == ENOENT && *output->path && stage(output, output->path);
}

struct fxt_output *fxt_output_open(const char *path, GError **error)
{
    struct fxt_output *output = g_new(struct fxt_output, 1);
    *output = (struct fxt_output){.path = g_strdup(path), .fd = -1, .folder = -1};
    if (open_path(output))
        return output;
    set_error(output, error);
    fxt_output_discard(output);
    return NULL;
}

int fxt_output_fd(const struct fxt_output *output)
{
    return output->fd;
}

static bool publish(struct fxt_output *output)
{
    if (!output->temporary) {
        if (link_unnamed(output, output->name))
            return true;
        /* A link cannot replace a file, but a rename can. */
        if (errno != EEXIST || !take_temporary_name(output, link_unnamed))
            return false;
    }
    /* A network file system may report a failed write only now. */
    int closed = close(output->fd);
    output->fd = -1;
    if (closed < 0 || renameat(output->folder, output->temporary, output->folder, output->name) < 0)
        return false;
    g_clear_pointer(&output->temporary, g_free);
    return true;
}

bool fxt_output_commit(struct fxt_output *output, GError **error)
{
    bool done = output->folder < 0 || publish(output);
    if (!done)
        set_error(output, error);
    fxt_output_discard(output);
    return done;
}

void fxt_output_discard(struct fxt_output *output)
{
    if (!output)
        return;
    if (output->temporary)
        unlinkat(output->folder, output->temporary, 0);
    if (output->fd >= 0)
        close(output->fd);
    if (output->folder >= 0)
        close(output->folder);
    g_free(output->temporary);
    g_free(output->name);
    g_free(output->path);
    g_free(output);
}

#include "fxt/file/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fatal_calls.h"
#include "fxt/file/copy.h"
#include "fxt/file/scratch.h"

enum { NEW_FILE_MODE = 0666, NAMING_ATTEMPTS = 100 };

struct fxt_output {
    char *path; /* as the user gave it */
    int fd;
    int folder;      /* where the file will appear; -1 when it is written directly */
    char *name;      /* in that folder */
    char *temporary; /* the name that it has meanwhile, if any */
    int pipe;        /* where the compressed data goes if `folder` is -1; else -1 */
    bool compresses, shows_progress, is_published;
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
        g_autofree char *name = output->shows_progress
                                    ? g_strdup_printf("%s.%08x.part", output->name, g_random_int())
                                    : g_strdup_printf(".fxtprof-%08x.tmp", g_random_int());
        if (take(output, name)) {
            g_free(output->temporary);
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
    if (!MAY_CALL(linkat))
        return false;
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

static bool create_in_folder(struct fxt_output *output)
{
    return create_unnamed(output) || take_temporary_name(output, create_named);
}

/* Not every file system has modes, so a failure is ignored. */
static void copy_mode(const struct stat *from, int to)
{
    if (MAY_CALL(fchmod))
        fchmod(to, from->st_mode & ACCESSPERMS);
}

static bool stage(struct fxt_output *output, const char *destination)
{
    g_autofree char *folder = g_path_get_dirname(destination);
    output->name = g_path_get_basename(destination);
    output->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return output->folder >= 0 && create_in_folder(output);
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
    copy_mode(&status, output->fd);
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

static struct fxt_output *open_output(const char *path, bool compresses, GError **error)
{
    struct fxt_output *output = g_new(struct fxt_output, 1);
    *output = (struct fxt_output){
        .path = g_strdup(path), .fd = -1, .folder = -1, .pipe = -1, .compresses = compresses};
    if (!open_path(output)) {
        set_error(output, error);
    } else if (!compresses || output->folder >= 0) {
        return output;
    } else {
        output->pipe = output->fd;
        if ((output->fd = scratch_file_open(error)) >= 0)
            return output;
    }
    fxt_output_discard(output);
    return NULL;
}

bool fxt_output_name_is_compressed(const char *path)
{
    return g_str_has_suffix(path, ".gz");
}

struct fxt_output *fxt_output_open(const char *path, GError **error)
{
    return open_output(path, fxt_output_name_is_compressed(path), error);
}

struct fxt_output *fxt_output_open_verbatim(const char *path, GError **error)
{
    return open_output(path, false, error);
}

int fxt_output_fd(const struct fxt_output *output)
{
    return output->fd;
}

bool fxt_output_is_file(const struct fxt_output *output)
{
    return output->folder >= 0;
}

bool fxt_output_would_replace(const struct fxt_output *output)
{
    struct stat status;
    return output->folder >= 0 && !output->is_published &&
           fstatat(output->folder, output->name, &status, 0) == 0 && S_ISREG(status.st_mode);
}

static bool rename_temporary(struct fxt_output *output, const char *name)
{
    return renameat(output->folder, output->temporary, output->folder, name) == 0;
}

void fxt_output_show_progress(struct fxt_output *output)
{
    output->shows_progress = true;
    if (!take_temporary_name(output, output->temporary ? rename_temporary : link_unnamed))
        output->shows_progress = false;
}

static bool take_name(struct fxt_output *output)
{
    if (!output->temporary) {
        if (link_unnamed(output, output->name))
            return true;
        /* A link cannot replace a file, but a rename can. */
        if (errno != EEXIST || !take_temporary_name(output, link_unnamed))
            return false;
    }
    /* A network file system may report a failed write only when a descriptor is closed. */
    const int duplicate = fcntl(output->fd, F_DUPFD_CLOEXEC, 0);
    if (duplicate < 0 || close(duplicate) < 0 || !rename_temporary(output, output->name))
        return false;
    g_clear_pointer(&output->temporary, g_free);
    return true;
}

static void close_file(struct fxt_output *output)
{
    const int cause = errno;
    if (output->temporary)
        unlinkat(output->folder, output->temporary, 0);
    if (output->fd >= 0)
        close(output->fd);
    g_free(output->temporary);
    errno = cause;
}

static bool publish_copy(const struct fxt_output *output, const struct stat *status, off_t size)
{
    struct fxt_output copy = {.fd = -1, .folder = output->folder, .name = output->name};
    bool done = create_in_folder(&copy);
    if (done) {
        copy_mode(status, copy.fd);
        done = (output->compresses ? file_copy_compressed : file_copy)(output->fd, size, copy.fd) &&
               take_name(&copy);
    }
    close_file(&copy);
    return done;
}

static bool publish(struct fxt_output *output, bool is_complete)
{
    struct stat status;
    if (output->folder < 0 && (output->pipe < 0 || !is_complete))
        return true;
    if (fstat(output->fd, &status) < 0)
        return false;
    /* While another thread writes, the size grows page by page, but the position by whole
     * writes. */
    const off_t size = is_complete ? status.st_size : lseek(output->fd, 0, SEEK_CUR);
    if (output->folder < 0)
        return file_copy_compressed(output->fd, size, output->pipe);
    /* A file that has lost its last name cannot be given another. */
    const bool was_deleted = status.st_nlink == 0 && (output->is_published || output->temporary);
    if (output->compresses || was_deleted)
        return publish_copy(output, &status, size);
    return output->is_published || take_name(output);
}

bool fxt_output_publish(struct fxt_output *output, GError **error)
{
    if (publish(output, false))
        return output->is_published = true;
    set_error(output, error);
    return false;
}

bool fxt_output_commit(struct fxt_output *output, GError **error)
{
    bool done = publish(output, true);
    if (!done)
        set_error(output, error);
    fxt_output_discard(output);
    return done;
}

void fxt_output_discard(struct fxt_output *output)
{
    if (!output)
        return;
    close_file(output);
    if (output->folder >= 0)
        close(output->folder);
    if (output->pipe >= 0)
        close(output->pipe);
    g_free(output->name);
    g_free(output->path);
    g_free(output);
}

char *fxt_output_abandon(struct fxt_output *output)
{
    char *kept = output->shows_progress ? g_steal_pointer(&output->temporary) : NULL;
    fxt_output_discard(output);
    return kept;
}

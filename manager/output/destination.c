#include "manager/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "fxt/file/copy.h"
#include "fxt/read/reader.h"
#include "manager/util/procfs.h"
#include "protocol/settings.h"

enum { LEAST_ROOM_BYTES = 4096 };

static bool fail_with_errno(const char *path, GError **error)
{
    g_set_error(error, G_FILE_ERROR, (gint)g_file_error_from_errno(errno), "cannot write %s: %s",
                path, g_strerror(errno));
    return false;
}

struct disk_space destination_room(const struct destination *destination)
{
    struct disk_space room = disk_space_for_file(destination->fd);

    /* The plain file and the compressed one are both there for a moment. */
    if (room.error == ENOSPC && fxt_output_name_is_compressed(destination->path))
        room.bytes = room.bytes / 3 * 2;
    return room;
}

static struct destination *unless_full(struct destination *destination, GError **error)
{
    const struct disk_space room = destination_room(destination);

    if (room.bytes >= LEAST_ROOM_BYTES)
        return destination;
    errno = room.error;
    fail_with_errno(destination->path, error);
    destination_discard(destination);
    return NULL;
}

static int open_descriptor_of(pid_t pid, int descriptor)
{
    g_autofree char *own = g_strdup_printf("/proc/self/fd/%d", descriptor);
    g_autofree char *path = procfs_path(pid, own);

    return open(path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY);
}

struct destination *destination_open(const char *path, pid_t pid, GError **error)
{
    const int descriptor = output_descriptor(path);
    struct destination destination = {0};

    if (descriptor >= 0) {
        if ((destination.fd = open_descriptor_of(pid, descriptor)) < 0) {
            fail_with_errno(path, error);
            return NULL;
        }
    } else if ((destination.output = fxt_output_open(path, error))) {
        destination.fd = fxt_output_fd(destination.output);
        destination.is_file = destination.has_folder = fxt_output_is_file(destination.output);
    } else {
        return NULL;
    }
    destination.path = g_strdup(path);
    destination_recognize_file(&destination);
    return unless_full(g_memdup2(&destination, sizeof destination), error);
}

bool destination_show_progress(struct destination *destination, GError **error)
{
    if (!destination->has_folder || fxt_output_name_is_compressed(destination->path))
        return true;
    if (!fxt_output_would_replace(destination->output))
        return destination_publish(destination, error);
    fxt_output_show_progress(destination->output);
    return true;
}

bool destination_would_replace_trace(const struct destination *destination)
{
    if (!destination->output || !fxt_output_would_replace(destination->output))
        return false;
    struct fxt_reader *reader = fxt_reader_open(destination->path, NULL);
    const struct fxt_record *record = NULL;

    if (!reader)
        return false;
    do
        record = fxt_reader_next(reader, NULL);
    while (record && record->kind != FXT_EVENT);
    const bool has_event = record;
    fxt_reader_close(reader);
    return has_event;
}

bool destination_accept_empty(const struct destination *destination, GError **error)
{
    if (!destination_would_replace_trace(destination))
        return true;
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_EXIST,
                "nothing was recorded, so the earlier trace in %s is kept", destination->path);
    return false;
}

void destination_recognize_file(struct destination *destination)
{
    if (destination->has_folder)
        stat(destination->path, &destination->recognized);
}

bool destination_was_taken(const struct destination *destination)
{
    const struct stat *known = &destination->recognized;
    struct stat now, own;

    if (!destination->has_folder || stat(destination->path, &now) < 0 ||
        fstat(destination->fd, &own) < 0 || now.st_ino == own.st_ino)
        return false;
    return now.st_ino != known->st_ino || now.st_mtim.tv_sec != known->st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != known->st_mtim.tv_nsec;
}

bool destination_copy(const struct destination *from, off_t size, struct destination *to,
                      GError **error)
{
    return file_copy(from->fd, size, to->fd) || fail_with_errno(to->path, error);
}

bool destination_defer(struct destination *destination, GError **error)
{
    g_autofree char *name = NULL;
    const int fd = g_file_open_tmp("fxtprof-XXXXXX", &name, error);

    if (fd < 0)
        return false;
    unlink(name);
    destination->deferred_fd = destination->fd;
    destination->fd = fd;
    return true;
}

static void end_deferral(struct destination *destination)
{
    if (!destination->deferred_fd)
        return;
    close(destination->fd);
    destination->fd = destination->deferred_fd;
    destination->deferred_fd = 0;
}

bool destination_publish(struct destination *destination, GError **error)
{
    if (destination->output && !fxt_output_publish(destination->output, error))
        return false;
    destination->published_size = lseek(destination->fd, 0, SEEK_CUR);
    destination->is_file = false;
    destination_recognize_file(destination);
    return true;
}

void destination_retract(struct destination *destination)
{
    if (ftruncate(destination->fd, destination->published_size) == 0)
        lseek(destination->fd, destination->published_size, SEEK_SET);
}

bool destination_commit(struct destination *destination, GError **error)
{
    if (destination->deferred_fd && !file_copy(destination->fd, lseek(destination->fd, 0, SEEK_CUR),
                                               destination->deferred_fd)) {
        fail_with_errno(destination->path, error);
        destination_discard(destination);
        return false;
    }
    end_deferral(destination);
    bool committed = destination->output
                         ? fxt_output_commit(destination->output, error)
                         : close(destination->fd) == 0 || fail_with_errno(destination->path, error);

    g_free(destination->path);
    g_free(destination);
    return committed;
}

/* Returns its output, which is then the caller's, or NULL. */
static struct fxt_output *free_all_but_output(struct destination *destination)
{
    struct fxt_output *output = destination->output;

    end_deferral(destination);
    if (!output)
        close(destination->fd);
    g_free(destination->path);
    g_free(destination);
    return output;
}

void destination_discard(struct destination *destination)
{
    fxt_output_discard(free_all_but_output(destination));
}

char *destination_abandon(struct destination *destination)
{
    struct fxt_output *output = free_all_but_output(destination);

    return output ? fxt_output_abandon(output) : NULL;
}

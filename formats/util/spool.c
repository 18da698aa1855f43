#include "formats/util/spool.h"

#include <errno.h>
#include <unistd.h>

#include "formats/util/note_list.h"
#include "fxt/file/scratch.h"

struct spool *spool_new(int fd)
{
    struct spool *spool = g_new0(struct spool, 1);

    spool->fd = fd;
    return spool;
}

struct spool *spool_new_scratch(GError **error)
{
    int fd = scratch_file_open(error);

    if (fd < 0)
        return NULL;
    struct spool *spool = spool_new(fd);
    spool->scratch_folder = g_strdup(scratch_folder());
    return spool;
}

void spool_free(struct spool *spool)
{
    if (spool && spool->scratch_folder) {
        close(spool->fd);
        g_free(spool->scratch_folder);
    }
    g_free(spool);
}

static void write_through(struct spool *spool, const char *data, size_t size)
{
    spool->flushed += size;
    while (size > 0 && !spool->failure) {
        ssize_t written = write(spool->fd, data, size);

        if (written >= 0) {
            data += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            spool->failure = errno;
        }
    }
}

void spool_drain(struct spool *spool)
{
    write_through(spool, spool->buffer, spool->used);
    spool->used = 0;
}

bool spool_flush(struct spool *spool, GError **error)
{
    spool_drain(spool);
    if (!spool->failure)
        return true;
    if (!spool->scratch_folder)
        return formats_fail_to_write(error, spool->failure);
    return formats_fail(error, "cannot use a scratch file in %s: %s (TMPDIR chooses the folder)",
                        spool->scratch_folder, g_strerror(spool->failure));
}

void spool_write(struct spool *spool, const void *data, size_t size)
{
    if (size >= SPOOL_BUFFER_BYTES / 8) {
        spool_drain(spool);
        write_through(spool, data, size);
    } else if (size > 0) {
        spool_commit(spool, mempcpy(spool_reserve(spool, size), data, size));
    }
}

/* A failure is recorded like that of a write. */
static bool read_back(struct spool *spool, uint64_t offset, void *data, size_t size)
{
    spool_drain(spool);
    for (size_t done = 0; done < size && !spool->failure;) {
        ssize_t got = pread(spool->fd, (char *)data + done, size - done, (off_t)(offset + done));

        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            spool->failure = got == 0 ? EIO : errno;
    }
    return !spool->failure;
}

void spool_copy(struct spool *to, struct spool *from, uint64_t offset, uint64_t size)
{
    for (uint64_t end = offset + size; offset < end;) {
        size_t part = MIN(end - offset, SPOOL_BUFFER_BYTES);
        char *room = spool_reserve(to, part);

        if (!read_back(from, offset, room, part))
            return;
        spool_commit(to, room + part);
        offset += part;
    }
}

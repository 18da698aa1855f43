#include "fxt/read/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { GZIP_ONLY = 16 + MAX_WBITS, MAX_READ = 1 << 30 };
static const unsigned char GZIP_SIGNATURE[] = {0x1f, 0x8b, 0x08};

struct fxt_source {
    char *name;
    int fd;
    uint64_t size, position, gzip_members;
    bool compressed, inside_member;
    z_stream stream; /* its input is what was read ahead, compressed or not */
    unsigned char ahead[64 * 1024];
};

static void set_read_error(const struct fxt_source *source, GError **error)
{
    int cause = errno;
    g_set_error(error, G_FILE_ERROR, (int)g_file_error_from_errno(cause), "cannot read %s: %s",
                source->name, g_strerror(cause));
}

static ssize_t read_file(struct fxt_source *source, void *buffer, size_t size, GError **error)
{
    ssize_t count = TEMP_FAILURE_RETRY(read(source->fd, buffer, size));
    if (count < 0)
        set_read_error(source, error);
    else
        source->position += (uint64_t)count;
    return count;
}

static bool detect_gzip(struct fxt_source *source, GError **error)
{
    z_stream *stream = &source->stream;
    stream->next_in = source->ahead;
    for (ssize_t count = 1; count > 0 && stream->avail_in < sizeof GZIP_SIGNATURE;) {
        count = read_file(source, source->ahead + stream->avail_in,
                          sizeof GZIP_SIGNATURE - stream->avail_in, error);
        if (count < 0)
            return false;
        stream->avail_in += (unsigned)count;
    }
    if (memcmp(source->ahead, GZIP_SIGNATURE, sizeof GZIP_SIGNATURE) != 0)
        return true;
    source->compressed = inflateInit2(stream, GZIP_ONLY) == Z_OK;
    if (!source->compressed) {
        errno = ENOMEM;
        set_read_error(source, error);
    }
    return source->compressed;
}

static struct fxt_source *open_as(const char *path, const char *name, GError **error)
{
    bool standard = strcmp(path, "-") == 0;
    struct fxt_source *source = g_new0(struct fxt_source, 1);
    source->name = g_strdup(standard ? "standard input" : name);
    source->fd =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (source->fd < 0 || fstat(source->fd, &status) < 0) {
        set_read_error(source, error);
    } else if (detect_gzip(source, error)) {
        source->size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
        return source;
    }
    fxt_source_close(source);
    return NULL;
}

struct fxt_source *fxt_source_open(const char *path, GError **error)
{
    return open_as(path, path, error);
}

struct fxt_source *fxt_source_reopen(const struct fxt_source *source, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", source->fd);
    return open_as(access(path, R_OK) == 0 ? path : source->name, source->name, error);
}

void fxt_source_close(struct fxt_source *source)
{
    if (source->compressed)
        inflateEnd(&source->stream);
    if (source->fd >= 0)
        close(source->fd);
    g_free(source->name);
    g_free(source);
}

static ssize_t read_compressed(struct fxt_source *source, void *buffer, size_t size, GError **error)
{
    z_stream *stream = &source->stream;
    stream->next_out = buffer;
    stream->avail_out = (unsigned)size;
    for (;;) {
        if (!source->inside_member && stream->avail_in > 0) {
            source->inside_member = true;
            source->gzip_members++;
        }
        int status = inflate(stream, Z_NO_FLUSH);
        if (status == Z_STREAM_END) {
            source->inside_member = false;
            inflateReset(stream);
        }
        /* What came before any damage is delivered first; zlib then reports it again. */
        if (stream->avail_out < size)
            return (ssize_t)(size - stream->avail_out);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
            g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s: damaged gzip data: %s",
                        source->name, stream->msg ? stream->msg : zError(status));
            return -1;
        }
        if (stream->avail_in == 0) {
            ssize_t count = read_file(source, source->ahead, sizeof source->ahead, error);
            if (count <= 0)
                return count;
            stream->next_in = source->ahead;
            stream->avail_in = (unsigned)count;
        }
    }
}

ssize_t fxt_source_read(struct fxt_source *source, void *buffer, size_t size, GError **error)
{
    z_stream *stream = &source->stream;
    size = MIN(size, MAX_READ);
    if (source->compressed)
        return read_compressed(source, buffer, size, error);
    if (stream->avail_in == 0)
        return read_file(source, buffer, size, error);
    size = MIN(size, stream->avail_in);
    memcpy(buffer, stream->next_in, size);
    stream->next_in += size;
    stream->avail_in -= (unsigned)size;
    return (ssize_t)size;
}

bool fxt_source_seek(struct fxt_source *source, uint64_t bytes)
{
    if (source->compressed || source->size == 0 || lseek(source->fd, (off_t)bytes, SEEK_CUR) < 0)
        return false;
    source->position += bytes;
    return true;
}

const char *fxt_source_name(const struct fxt_source *source)
{
    return source->name;
}

uint64_t fxt_source_gzip_members(const struct fxt_source *source)
{
    return source->gzip_members;
}

bool fxt_source_is_truncated(const struct fxt_source *source)
{
    return source->inside_member;
}

double fxt_source_progress(const struct fxt_source *source)
{
    return source->size ? MIN(1, (double)source->position / (double)source->size) : -1;
}

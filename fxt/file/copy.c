#include "fxt/file/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>
#include <zlib.h>

enum { BLOCK_BYTES = 256 << 10 };

static bool copy_through(int from, off_t size, int to, const char *zlib_mode)
{
    const int own = fcntl(to, F_DUPFD_CLOEXEC, 0);
    gzFile file = own < 0 ? NULL : gzdopen(own, zlib_mode);

    if (!file) {
        if (own >= 0)
            close(own);
        return false;
    }
    char *block = g_malloc(BLOCK_BYTES);
    int cause = 0;
    gzbuffer(file, BLOCK_BYTES);
    for (off_t done = 0, count; done < size && !cause; done += count) {
        errno = EIO; /* if the file is shorter than `size` */
        count = pread(from, block, (size_t)MIN(size - done, BLOCK_BYTES), done);
        if (count <= 0 || gzwrite(file, block, (unsigned)count) != count)
            cause = errno;
    }
    if (gzclose(file) != Z_OK && !cause)
        cause = errno;
    g_free(block);
    errno = cause;
    return cause == 0;
}

bool file_copy(int from, off_t size, int to)
{
    return copy_through(from, size, to, "wT");
}

/* The fastest level, since a program's exit may be waiting for it. */
bool file_copy_compressed(int from, off_t size, int to)
{
    return copy_through(from, size, to, "w1");
}

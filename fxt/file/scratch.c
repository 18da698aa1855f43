#include "fxt/file/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

const char *scratch_folder(void)
{
    const char *chosen = g_getenv("TMPDIR");

    if (chosen && *chosen)
        return chosen;
    return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

int scratch_file_open(GError **error)
{
    char *path = g_build_filename(scratch_folder(), "fxtprof-XXXXXX", NULL);
    const int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    const int cause = errno;

    if (fd < 0)
        g_set_error(error, G_FILE_ERROR, (int)g_file_error_from_errno(cause),
                    "cannot make a scratch file in %s: %s (TMPDIR chooses the folder)",
                    scratch_folder(), g_strerror(cause));
    else
        unlink(path);
    g_free(path);
    errno = cause;
    return fd;
}

char *path_of_descriptor(int fd)
{
    return g_strdup_printf("/proc/self/fd/%d", fd);
}

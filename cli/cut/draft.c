#include "cli/cut/draft.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/util/spool.h"
#include "fxt/file/scratch.h"

int draft_open(int output, GError **error)
{
    g_autofree char *path = path_of_descriptor(output);
    struct stat status;
    if (fstat(output, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0 &&
        access(path, R_OK) == 0)
        return output;
    return scratch_file_open(error);
}

int draft_deliver(int file, int output, bool was_drafted_there)
{
    struct stat status;
    if (file == output)
        return 0;
    if (fstat(file, &status) != 0 ||
        (was_drafted_there && (ftruncate(output, 0) != 0 || lseek(output, 0, SEEK_SET) != 0)))
        return -errno;
    struct spool *from = spool_new(file), *to = spool_new(output);
    spool_copy(to, from, 0, (uint64_t)status.st_size);
    spool_drain(to);
    int failure = from->failure ? from->failure : to->failure;
    spool_free(from);
    spool_free(to);
    return -failure;
}

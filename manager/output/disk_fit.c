#include "manager/output/disk_fit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

/* With this much room nothing is measured. The margin is for the notes and the file system. */
enum { AMPLE_BYTES = 256 << 20, AMPLE_BYTES_PER_EVENT = 128, MARGIN_BYTES = 8 << 10 };
enum { MAX_TRIALS = 4 };

struct disk_space disk_space_for_file(int fd)
{
    struct disk_space room = {UINT64_MAX};
    struct statvfs disk;
    struct rlimit limit;
    struct stat status;

    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return room;
    /* Some file systems have no size. */
    if (fstatvfs(fd, &disk) == 0 && disk.f_blocks > 0)
        room =
            (struct disk_space){(geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize, ENOSPC};
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < room.bytes)
        room = (struct disk_space){limit.rlim_cur, EFBIG};
    return room;
}

static void keep_calls(struct recording *recording, uint64_t calls)
{
    recording_set_budget(recording, recording_count_records(recording) + calls);
}

/* Measures the trace. Writing consumes the recording, so a forked copy writes it to /dev/null.
 * Returns 0 if that fails. */
static uint64_t size_with_calls(struct recording *recording, uint64_t calls, trace_writer *writer)
{
    uint64_t size = 0;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return 0;
    const pid_t pid = recording_fork(recording);
    if (pid == 0) {
        struct archive *archive =
            archive_new(open("/dev/null", O_WRONLY), recording_symbols(recording));
        keep_calls(recording, calls);
        writer(recording, archive);
        recording_write_records(recording, archive);
        size = fxt_writer_size(archive->writer);
        _exit(write(ends[1], &size, sizeof size) < 0);
    }
    close(ends[1]);
    if (read(ends[0], &size, sizeof size) != sizeof size)
        size = 0;
    close(ends[0]);
    if (pid > 0)
        waitpid(pid, NULL, 0);
    return size;
}

void disk_fit(struct recording *recording, int fd, trace_writer *writer)
{
    const struct disk_space room = disk_space_for_file(fd);
    const uint64_t goal = room.bytes - MIN(room.bytes, MARGIN_BYTES);
    const uint64_t events = recording_count_records(recording);
    uint64_t calls = MIN(timeline_most_calls(recording_timeline(recording)),
                         recording_budget(recording) - events),
             size;

    if (goal > AMPLE_BYTES + (calls + events) * AMPLE_BYTES_PER_EVENT ||
        (size = size_with_calls(recording, calls, writer)) <= goal)
        return;
    const uint64_t fixed = size_with_calls(recording, 0, writer);
    if (fixed >= goal)
        calls = 0;
    for (int trial = 0; trial < MAX_TRIALS && calls > 0 && size > goal; trial++) {
        calls = (uint64_t)(0.95 * (double)calls * (double)(goal - fixed) / (double)(size - fixed));
        size = size_with_calls(recording, calls, writer);
    }
    keep_calls(recording, calls);
    recording_note(recording,
                   room.error == EFBIG
                       ? "timeline was thinned to fit the limit on file size (ulimit -f)"
                       : "timeline was thinned to fit the space left on the disk",
                   1);
}

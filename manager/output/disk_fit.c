#include "manager/output/disk_fit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fatal_calls.h"

/* With this much room nothing is measured. The margin is for the notes and the file system. */
enum { AMPLE_BYTES = 256 << 20, AMPLE_BYTES_PER_EVENT = 128, MARGIN_BYTES = 8 << 10 };
enum { MAX_TRIALS = 4, MAX_CALL_BYTES = FXT_SLICE_WORDS * sizeof(uint64_t) };

#define UNKNOWN_SIZE UINT64_MAX

struct disk_space disk_space_for_file(int fd)
{
    struct disk_space room = {UINT64_MAX};
    struct statvfs disk;
    struct rlimit limit;
    struct stat status;

    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return room;
    /* Some file systems have no size. */
    if (MAY_CALL(fstatfs) && fstatvfs(fd, &disk) == 0 && disk.f_blocks > 0)
        room =
            (struct disk_space){(geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize, ENOSPC};
    if (getrlimit(RLIMIT_FSIZE, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY)
        return room;
    const uint64_t left = limit.rlim_cur - MIN(limit.rlim_cur, (uint64_t)status.st_size);
    if (left < room.bytes)
        room = (struct disk_space){left, EFBIG};
    return room;
}

static void keep_calls(struct recording *recording, uint64_t calls)
{
    recording_set_budget(recording, recording_count_records(recording) + calls);
}

/* Measures the trace. Writing consumes the recording, so a forked copy writes it to /dev/null.
 * Returns UNKNOWN_SIZE if that fails. */
static uint64_t size_with_calls(struct recording *recording, uint64_t calls, trace_writer *writer)
{
    uint64_t size = UNKNOWN_SIZE;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return size;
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
        size = UNKNOWN_SIZE;
    close(ends[0]);
    if (pid > 0)
        waitpid(pid, NULL, 0);
    return size;
}

/* For when the size cannot be measured. Half of the room is left for all that is not a call. */
static uint64_t cautious_guess(uint64_t calls, uint64_t goal)
{
    return MIN(calls, goal / 2 / MAX_CALL_BYTES);
}

/* `size` is that of the trace with all of `calls`, and is above the goal. */
static uint64_t calls_that_fit(struct recording *recording, uint64_t calls, uint64_t size,
                               uint64_t goal, trace_writer *writer)
{
    const uint64_t fixed = size == UNKNOWN_SIZE ? size : size_with_calls(recording, 0, writer);

    if (fixed == UNKNOWN_SIZE)
        return cautious_guess(calls, goal);
    if (fixed >= goal)
        return 0;
    for (int trial = 0; size > goal && calls > 0; trial++) {
        if (size == UNKNOWN_SIZE)
            return cautious_guess(calls, goal - fixed);
        /* Where the size is far from proportional to the calls, halving still gets there. */
        const double share = (trial < MAX_TRIALS ? 0.95 : 0.5) * (double)(goal - fixed);
        calls = (uint64_t)((double)calls * share / (double)(size - fixed));
        size = size_with_calls(recording, calls, writer);
    }
    return calls;
}

void disk_fit(struct recording *recording, struct disk_space room, trace_writer *writer)
{
    const uint64_t goal = room.bytes - MIN(room.bytes, MARGIN_BYTES);
    const uint64_t events = recording_count_records(recording);
    const uint64_t budget = recording_budget(recording) - events;
    const uint64_t all = MIN(timeline_most_calls(recording_timeline(recording)), budget);

    if (goal > AMPLE_BYTES + (all + events) * AMPLE_BYTES_PER_EVENT)
        return;
    /* With the whole budget, since part of what is kept follows from that. */
    const uint64_t size = size_with_calls(recording, budget, writer);
    if (size <= goal || (size == UNKNOWN_SIZE && cautious_guess(all, goal) == all))
        return;
    keep_calls(recording, calls_that_fit(recording, all, size, goal, writer));
    recording_note(recording,
                   room.error == EFBIG
                       ? "timeline was thinned to fit the limit on file size (ulimit -f)"
                       : "timeline was thinned to fit the space left on the disk",
                   1);
}

#include "manager/observe/system_calls.h"

#include <glib.h>
#include <sys/syscall.h>

#include "manager/waits/io_profile.h"

#define ON_DESCRIPTOR(name, awaits) [SYS_##name] = {#name, SUBJECT_DESCRIPTOR, AWAITS_##awaits}
#define FOR(name, awaits, object) [SYS_##name] = {#name, SUBJECT_OTHER, AWAITS_##awaits, object}

const char TARGET_CHILD_START[] = "a child's start";

static const char FILES[] = "the file system", MEMORY[] = "memory";

static const struct system_call CALLS[] = {
    [SYS_futex] = {"futex", SUBJECT_FUTEX, AWAITS_CONDITION},
    ON_DESCRIPTOR(read, INPUT),
    ON_DESCRIPTOR(readv, INPUT),
    ON_DESCRIPTOR(pread64, INPUT),
    ON_DESCRIPTOR(preadv, INPUT),
    ON_DESCRIPTOR(preadv2, INPUT),
    ON_DESCRIPTOR(write, OUTPUT),
    ON_DESCRIPTOR(writev, OUTPUT),
    ON_DESCRIPTOR(pwrite64, OUTPUT),
    ON_DESCRIPTOR(pwritev, OUTPUT),
    ON_DESCRIPTOR(pwritev2, OUTPUT),
    ON_DESCRIPTOR(recvfrom, INPUT),
    ON_DESCRIPTOR(recvmsg, INPUT),
    ON_DESCRIPTOR(recvmmsg, INPUT),
    ON_DESCRIPTOR(sendto, OUTPUT),
    ON_DESCRIPTOR(sendmsg, OUTPUT),
    ON_DESCRIPTOR(sendmmsg, OUTPUT),
    ON_DESCRIPTOR(accept, EVENT),
    ON_DESCRIPTOR(accept4, EVENT),
    ON_DESCRIPTOR(connect, OUTPUT),
    ON_DESCRIPTOR(sendfile, OUTPUT),
    ON_DESCRIPTOR(splice, INPUT),
    ON_DESCRIPTOR(tee, INPUT),
    ON_DESCRIPTOR(copy_file_range, OUTPUT),
    ON_DESCRIPTOR(fsync, OUTPUT),
    ON_DESCRIPTOR(fdatasync, OUTPUT),
    ON_DESCRIPTOR(syncfs, OUTPUT),
    ON_DESCRIPTOR(sync_file_range, OUTPUT),
    ON_DESCRIPTOR(fallocate, OUTPUT),
    ON_DESCRIPTOR(ftruncate, OUTPUT),
    ON_DESCRIPTOR(flock, LOCK),
    ON_DESCRIPTOR(fcntl, LOCK),
    ON_DESCRIPTOR(ioctl, INPUT),
    ON_DESCRIPTOR(getdents64, INPUT),
    ON_DESCRIPTOR(close, OUTPUT),
    FOR(epoll_pwait, EVENT, TARGET_DESCRIPTORS),
    ON_DESCRIPTOR(mq_timedreceive, INPUT),
    ON_DESCRIPTOR(mq_timedsend, OUTPUT),
    FOR(ppoll, EVENT, TARGET_DESCRIPTORS),
    FOR(pselect6, EVENT, TARGET_DESCRIPTORS),
    FOR(nanosleep, EVENT, TARGET_TIMER),
    FOR(clock_nanosleep, EVENT, TARGET_TIMER),
    FOR(wait4, CHILD, TARGET_CHILD),
    FOR(waitid, CHILD, TARGET_CHILD),
    FOR(clone, KERNEL, TARGET_CHILD_START),
    FOR(rt_sigsuspend, EVENT, TARGET_SIGNAL),
    FOR(rt_sigtimedwait, EVENT, TARGET_SIGNAL),
    FOR(openat, OUTPUT, FILES),
    FOR(newfstatat, OUTPUT, FILES),
    FOR(statx, OUTPUT, FILES),
    FOR(unlinkat, OUTPUT, FILES),
    FOR(renameat2, OUTPUT, FILES),
    FOR(mkdirat, OUTPUT, FILES),
    FOR(sync, OUTPUT, FILES),
    FOR(execve, OUTPUT, FILES),
    FOR(mmap, KERNEL, MEMORY),
    FOR(munmap, KERNEL, MEMORY),
    FOR(mremap, KERNEL, MEMORY),
    FOR(mprotect, KERNEL, MEMORY),
    FOR(madvise, KERNEL, MEMORY),
    FOR(msync, KERNEL, MEMORY),
    FOR(brk, KERNEL, MEMORY),
    FOR(semop, CONDITION_OR_TIME, "a System V semaphore"),
    FOR(semtimedop, CONDITION_OR_TIME, "a System V semaphore"),
    FOR(msgrcv, INPUT, "a System V queue"),
    FOR(msgsnd, OUTPUT, "a System V queue"),
    FOR(io_getevents, INPUT, "asynchronous I/O"),
    FOR(restart_syscall, EVENT, "a timed wait that was interrupted"),
    ON_DESCRIPTOR(io_uring_enter, EVENT),
    FOR(clone3, KERNEL, TARGET_CHILD_START),
#ifdef SYS_futex_waitv
    FOR(epoll_pwait2, EVENT, TARGET_DESCRIPTORS),
    FOR(futex_waitv, CONDITION_OR_TIME, "several futexes"),
#endif
#ifdef SYS_poll
    FOR(epoll_wait, EVENT, TARGET_DESCRIPTORS),
    FOR(poll, EVENT, TARGET_DESCRIPTORS),
    FOR(select, EVENT, TARGET_DESCRIPTORS),
    FOR(pause, EVENT, TARGET_SIGNAL),
    FOR(vfork, KERNEL, TARGET_CHILD_START),
    FOR(open, OUTPUT, FILES),
    FOR(stat, OUTPUT, FILES),
    FOR(unlink, OUTPUT, FILES),
    FOR(rename, OUTPUT, FILES),
#endif
};

struct system_call system_call_of(long number)
{
    char name[32];

    if (number < 0)
        return (struct system_call){"no system call", SUBJECT_OTHER, AWAITS_KERNEL,
                                    "a page fault or a stop"};
    if ((size_t)number < G_N_ELEMENTS(CALLS) && CALLS[number].name)
        return CALLS[number];
    g_snprintf(name, sizeof name, "system call %ld", number);
    return (struct system_call){g_intern_string(name), SUBJECT_OTHER, AWAITS_KERNEL, "the kernel"};
}

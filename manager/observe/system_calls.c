#include "manager/observe/system_calls.h"

#include <glib.h>
#include <sys/syscall.h>

#define ON_DESCRIPTOR(name) [SYS_##name] = {#name, SUBJECT_DESCRIPTOR, OFF_CPU_IO}
#define POLLING(name) [SYS_##name] = {#name, SUBJECT_DESCRIPTOR, OFF_CPU_IDLE}
#define FOR(name, kind, object) [SYS_##name] = {#name, SUBJECT_OTHER, OFF_CPU_##kind, object}

static const char DESCRIPTORS[] = "a set of descriptors", TIMER[] = "a timer",
                  CHILD[] = "a child's end", EXEC[] = "a child's start", SIGNAL[] = "a signal",
                  FILES[] = "the file system", MEMORY[] = "memory";

static const struct system_call CALLS[] = {
    [SYS_futex] = {"futex", SUBJECT_FUTEX, OFF_CPU_IDLE},
    ON_DESCRIPTOR(read),
    ON_DESCRIPTOR(readv),
    ON_DESCRIPTOR(pread64),
    ON_DESCRIPTOR(preadv),
    ON_DESCRIPTOR(preadv2),
    ON_DESCRIPTOR(write),
    ON_DESCRIPTOR(writev),
    ON_DESCRIPTOR(pwrite64),
    ON_DESCRIPTOR(pwritev),
    ON_DESCRIPTOR(pwritev2),
    ON_DESCRIPTOR(recvfrom),
    ON_DESCRIPTOR(recvmsg),
    ON_DESCRIPTOR(recvmmsg),
    ON_DESCRIPTOR(sendto),
    ON_DESCRIPTOR(sendmsg),
    ON_DESCRIPTOR(sendmmsg),
    POLLING(accept),
    POLLING(accept4),
    ON_DESCRIPTOR(connect),
    ON_DESCRIPTOR(sendfile),
    ON_DESCRIPTOR(splice),
    ON_DESCRIPTOR(tee),
    ON_DESCRIPTOR(copy_file_range),
    ON_DESCRIPTOR(fsync),
    ON_DESCRIPTOR(fdatasync),
    ON_DESCRIPTOR(syncfs),
    ON_DESCRIPTOR(sync_file_range),
    ON_DESCRIPTOR(fallocate),
    ON_DESCRIPTOR(ftruncate),
    ON_DESCRIPTOR(flock),
    ON_DESCRIPTOR(fcntl),
    ON_DESCRIPTOR(ioctl),
    ON_DESCRIPTOR(getdents64),
    ON_DESCRIPTOR(close),
    POLLING(epoll_pwait),
    ON_DESCRIPTOR(mq_timedreceive),
    ON_DESCRIPTOR(mq_timedsend),
    FOR(ppoll, IDLE, DESCRIPTORS),
    FOR(pselect6, IDLE, DESCRIPTORS),
    FOR(nanosleep, IDLE, TIMER),
    FOR(clock_nanosleep, IDLE, TIMER),
    FOR(wait4, IDLE, CHILD),
    FOR(waitid, IDLE, CHILD),
    FOR(clone, OTHER, EXEC),
    FOR(rt_sigsuspend, IDLE, SIGNAL),
    FOR(rt_sigtimedwait, IDLE, SIGNAL),
    FOR(openat, IO, FILES),
    FOR(newfstatat, IO, FILES),
    FOR(statx, IO, FILES),
    FOR(unlinkat, IO, FILES),
    FOR(renameat2, IO, FILES),
    FOR(mkdirat, IO, FILES),
    FOR(sync, IO, FILES),
    FOR(execve, IO, FILES),
    FOR(mmap, OTHER, MEMORY),
    FOR(munmap, OTHER, MEMORY),
    FOR(mremap, OTHER, MEMORY),
    FOR(mprotect, OTHER, MEMORY),
    FOR(madvise, OTHER, MEMORY),
    FOR(msync, OTHER, MEMORY),
    FOR(brk, OTHER, MEMORY),
    FOR(semop, IDLE, "a System V semaphore"),
    FOR(semtimedop, IDLE, "a System V semaphore"),
    FOR(msgrcv, IDLE, "a System V queue"),
    FOR(msgsnd, IDLE, "a System V queue"),
    FOR(io_getevents, IO, "asynchronous I/O"),
    FOR(restart_syscall, IDLE, "a timed wait that was interrupted"),
    POLLING(io_uring_enter),
    FOR(clone3, OTHER, EXEC),
#ifdef SYS_futex_waitv
    POLLING(epoll_pwait2),
    FOR(futex_waitv, IDLE, "several futexes"),
#endif
#ifdef SYS_poll
    POLLING(epoll_wait),
    FOR(poll, IDLE, DESCRIPTORS),
    FOR(select, IDLE, DESCRIPTORS),
    FOR(pause, IDLE, SIGNAL),
    FOR(vfork, OTHER, EXEC),
    FOR(open, IO, FILES),
    FOR(stat, IO, FILES),
    FOR(unlink, IO, FILES),
    FOR(rename, IO, FILES),
#endif
};

struct system_call system_call_of(long number)
{
    char name[32];

    if (number < 0)
        return (struct system_call){"no system call", SUBJECT_OTHER, OFF_CPU_OTHER,
                                    "a page fault or a stop"};
    if ((size_t)number < G_N_ELEMENTS(CALLS) && CALLS[number].name)
        return CALLS[number];
    g_snprintf(name, sizeof name, "system call %ld", number);
    return (struct system_call){g_intern_string(name), SUBJECT_OTHER, OFF_CPU_OTHER, "the kernel"};
}

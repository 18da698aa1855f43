/* Calls that may block in the kernel. The data is never looked at. Nor is anything else behind a
 * pointer until that is known to be good, since the kernel would answer a bad one with EFAULT. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#include "instrument/io/targets.h"
#include "instrument/waits/blocking.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/memory.h"
#include "libprofile/sys/real.h"
#include "libprofile/unwind/backtrace.h"

struct io_event {
    struct io_payload head;
    uint64_t backtrace[MAX_BACKTRACE];
};

_Static_assert(sizeof(struct io_event) <= SCRATCH_BYTES, "it is built in scratch");

/* Returns the call's level, or BLOCKING_LEVELS if it is not recorded. */
static NOINLINE unsigned io_begin(enum io_call call, int subject, uint64_t amount,
                                  const struct caller *caller)
{
    struct buffer_writer *writer = blocking_writer(CATEGORY_IO);

    if (!writer)
        return BLOCKING_LEVELS;
    if (io_has_descriptor(call))
        target_describe_if_new(writer, subject);

    const struct scratch scratch = scratch_take(writer);
    struct io_event *event = scratch.bytes;
    const size_t stack_size = backtrace_capture(writer, caller, event->backtrace);
    const unsigned level = blocking_enter(writer, NULL);
    event->head = (struct io_payload){amount, subject, (uint16_t)call, (uint16_t)level};
    writer_write_with_stack(writer, EVENT_IO, 0, event, sizeof event->head, stack_size);
    scratch_release(writer, scratch);
    return level;
}

static NOINLINE void io_end(unsigned level, enum io_call call, int64_t result)
{
    if (call == IO_clock_nanosleep)
        result = -result;
    else if (result < 0)
        result = call == IO_thrd_sleep ? (result == -1 ? -EINTR : -EINVAL) : -errno;
    blocking_leave_in_line(level, result);
}

static void describe_peer(const void *peer, socklen_t length)
{
    struct buffer_writer *writer = peer ? writer_for(CATEGORY_IO) : NULL;

    if (writer)
        target_describe_peer(writer, peer, length);
}

static ssize_t result_of_sendto(const void *peer, socklen_t length, ssize_t result)
{
    if (result >= 0)
        describe_peer(peer, length);
    return result;
}

static ssize_t result_of_sendmsg(const struct msghdr *message, ssize_t result)
{
    return result < 0 ? result : result_of_sendto(message->msg_name, message->msg_namelen, result);
}

static int64_t result_of_messages(const struct mmsghdr *messages, int count)
{
    int64_t bytes = 0;

    for (int i = 0; i < count; i++)
        bytes += messages[i].msg_len;
    return count < 0 ? count : bytes << RESULT_MESSAGE_BITS | count;
}

/* Defines the hook `name`, which the trace shows as `call`. It is declared first, since libc's
 * headers do not declare them all. */
#define HOOK_AS(call, type, name, ...)                                                             \
    DECLARE_REAL(name);                                                                            \
    HOOK_OF_DECLARED(call, type, name, __VA_ARGS__, result)
#define HOOK_OF_DECLARED(call, type, name, parameters, arguments, subject, amount, recorded)       \
    EXPORT type name parameters;                                                                   \
    type name parameters                                                                           \
    {                                                                                              \
        const unsigned level =                                                                     \
            io_begin(IO_##call, (int)(subject), (uint64_t)(amount), THIS_CALLER());                \
        if (level == BLOCKING_LEVELS)                                                              \
            return REAL(name) arguments;                                                           \
        WATCH_FOR_UNWINDING();                                                                     \
        const type result = REAL(name) arguments;                                                  \
        io_end(level, IO_##call, recorded);                                                        \
        return result;                                                                             \
    }
#define HOOK(type, name, ...) HOOK_AS(name, type, name, __VA_ARGS__)

/* Its last argument is an expression of `result`, which is recorded in place of that. */
#define HOOK_WITH_RESULT(type, name, ...)                                                          \
    DECLARE_REAL(name);                                                                            \
    HOOK_OF_DECLARED(name, type, name, __VA_ARGS__)

#define HOOK_COPY(name, subject)                                                                   \
    HOOK(                                                                                          \
        ssize_t, name,                                                                             \
        (int from, off64_t *from_offset, int to, off64_t *to_offset, size_t size, unsigned flags), \
        (from, from_offset, to, to_offset, size, flags), subject, size)
#define HOOK_AT(call, name, buffer_type, count_type)                                               \
    HOOK_AS(call, ssize_t, name, (int fd, buffer_type buffer, count_type count, off_t offset),     \
            (fd, buffer, count, offset), fd, count)
#define HOOK_AT_WITH_FLAGS(call, name)                                                             \
    HOOK_AS(call, ssize_t, name,                                                                   \
            (int fd, const struct iovec *buffers, int count, off_t offset, int flags),             \
            (fd, buffers, count, offset, flags), fd, count)
#define HOOK_CHECKED_PREAD(name)                                                                   \
    HOOK_AS(pread, ssize_t, name, (int fd, void *buffer, size_t size, off_t offset, size_t room),  \
            (fd, buffer, size, offset, room), fd, size)
#define HOOK_SENDFILE(name)                                                                        \
    HOOK_AS(sendfile, ssize_t, name, (int to, int from, off_t *offset, size_t size),               \
            (to, from, offset, size), to, size)

/* clang-format off */
HOOK(ssize_t, read, (int fd, void *buffer, size_t size), (fd, buffer, size), fd, size)
HOOK_AS(read, ssize_t, __read_chk, (int fd, void *buffer, size_t size, size_t room),
        (fd, buffer, size, room), fd, size)
HOOK(ssize_t, readv, (int fd, const struct iovec *buffers, int count),
     (fd, buffers, count), fd, count)
HOOK_AT(pread, pread, void *, size_t)
HOOK_AT(pread, pread64, void *, size_t)
HOOK_CHECKED_PREAD(__pread_chk)
HOOK_CHECKED_PREAD(__pread64_chk)
HOOK_AT(preadv, preadv, const struct iovec *, int)
HOOK_AT(preadv, preadv64, const struct iovec *, int)
HOOK_AT_WITH_FLAGS(preadv2, preadv2)
HOOK_AT_WITH_FLAGS(preadv2, preadv64v2)

HOOK(ssize_t, write, (int fd, const void *buffer, size_t size), (fd, buffer, size), fd, size)
HOOK(ssize_t, writev, (int fd, const struct iovec *buffers, int count),
     (fd, buffers, count), fd, count)
HOOK_AT(pwrite, pwrite, const void *, size_t)
HOOK_AT(pwrite, pwrite64, const void *, size_t)
HOOK_AT(pwritev, pwritev, const struct iovec *, int)
HOOK_AT(pwritev, pwritev64, const struct iovec *, int)
HOOK_AT_WITH_FLAGS(pwritev2, pwritev2)
HOOK_AT_WITH_FLAGS(pwritev2, pwritev64v2)
HOOK_SENDFILE(sendfile)
HOOK_SENDFILE(sendfile64)
HOOK_COPY(splice, from)
HOOK_COPY(copy_file_range, to)
HOOK(int, fsync, (int fd), (fd), fd, 0)
HOOK(int, fdatasync, (int fd), (fd), fd, 0)

HOOK(ssize_t, recv, (int fd, void *buffer, size_t size, int flags),
     (fd, buffer, size, flags), fd, size)
HOOK_AS(recv, ssize_t, __recv_chk, (int fd, void *buffer, size_t size, size_t room, int flags),
        (fd, buffer, size, room, flags), fd, size)
HOOK(ssize_t, recvfrom,
     (int fd, void *buffer, size_t size, int flags, __SOCKADDR_ARG peer, socklen_t *length),
     (fd, buffer, size, flags, peer, length), fd, size)
HOOK_AS(recvfrom, ssize_t, __recvfrom_chk,
        (int fd, void *buffer, size_t size, size_t room, int flags, __SOCKADDR_ARG peer,
         socklen_t *length),
        (fd, buffer, size, room, flags, peer, length), fd, size)
HOOK(ssize_t, recvmsg, (int fd, struct msghdr *message, int flags), (fd, message, flags), fd, 0)
HOOK_WITH_RESULT(int, recvmmsg,
                 (int fd, struct mmsghdr *messages, unsigned count, int flags,
                  struct timespec *timeout),
                 (fd, messages, count, flags, timeout), fd, count,
                 result_of_messages(messages, result))

HOOK(ssize_t, send, (int fd, const void *buffer, size_t size, int flags),
     (fd, buffer, size, flags), fd, size)
HOOK_WITH_RESULT(ssize_t, sendto,
                 (int fd, const void *buffer, size_t size, int flags, __CONST_SOCKADDR_ARG peer,
                  socklen_t length),
                 (fd, buffer, size, flags, peer, length), fd, size,
                 result_of_sendto(peer.__sockaddr__, length, result))
HOOK_WITH_RESULT(ssize_t, sendmsg, (int fd, const struct msghdr *message, int flags),
                 (fd, message, flags), fd, 0, result_of_sendmsg(message, result))
HOOK_WITH_RESULT(int, sendmmsg, (int fd, struct mmsghdr *messages, unsigned count, int flags),
                 (fd, messages, count, flags), fd, count, result_of_messages(messages, result))

HOOK(int, accept, (int fd, __SOCKADDR_ARG peer, socklen_t *length), (fd, peer, length), fd, 0)
HOOK(int, accept4, (int fd, __SOCKADDR_ARG peer, socklen_t *length, int flags),
     (fd, peer, length, flags), fd, 0)

HOOK(int, poll, (struct pollfd *fds, nfds_t count, int timeout), (fds, count, timeout), 0, count)
HOOK_AS(poll, int, __poll_chk, (struct pollfd *fds, nfds_t count, int timeout, size_t room),
        (fds, count, timeout, room), 0, count)
HOOK(int, ppoll,
     (struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask),
     (fds, count, timeout, mask), 0, count)
HOOK_AS(ppoll, int, __ppoll_chk,
        (struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask,
         size_t room),
        (fds, count, timeout, mask, room), 0, count)
HOOK(int, select,
     (int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *timeout),
     (count, reads, writes, errors, timeout), 0, count)
HOOK(int, pselect,
     (int count, fd_set *reads, fd_set *writes, fd_set *errors, const struct timespec *timeout,
      const sigset_t *mask),
     (count, reads, writes, errors, timeout, mask), 0, count)
HOOK(int, epoll_wait, (int fd, struct epoll_event *events, int count, int timeout),
     (fd, events, count, timeout), fd, count)
HOOK(int, epoll_pwait,
     (int fd, struct epoll_event *events, int count, int timeout, const sigset_t *mask),
     (fd, events, count, timeout, mask), fd, count)

HOOK(unsigned, sleep, (unsigned seconds), (seconds), 0, seconds)
HOOK(int, usleep, (useconds_t microseconds), (microseconds), 0, microseconds)
HOOK(int, nanosleep, (const struct timespec *length, struct timespec *left), (length, left), 0, 0)
HOOK(int, clock_nanosleep,
     (clockid_t clock, int flags, const struct timespec *length, struct timespec *left),
     (clock, flags, length, left), 0, 0)
HOOK(int, thrd_sleep, (const struct timespec *length, struct timespec *left), (length, left), 0, 0)
HOOK(int, pause, (void), (), 0, 0)

HOOK(pid_t, wait, (int *status), (status), 0, 0)
HOOK(pid_t, waitpid, (pid_t pid, int *status, int options), (pid, status, options), pid, 0)
HOOK(pid_t, wait3, (int *status, int options, struct rusage *usage), (status, options, usage), 0, 0)
HOOK(pid_t, wait4, (pid_t pid, int *status, int options, struct rusage *usage),
     (pid, status, options, usage), pid, 0)
HOOK(int, waitid, (idtype_t type, id_t id, siginfo_t *info, int options),
     (type, id, info, options), id, 0)
/* clang-format on */

DECLARE_REAL(connect);

static bool is_readable(const void *start, socklen_t length)
{
    const uint64_t first = (uint64_t)start, word = sizeof(uint32_t);

    return memory_is_readable(first & -word) && memory_is_readable((first + length - 1) & -word);
}

/* The peer is described beforehand, since the call may never return. */
EXPORT int connect(int fd, __CONST_SOCKADDR_ARG peer, socklen_t length)
{
    const unsigned level = io_begin(IO_connect, fd, 0, THIS_CALLER());

    if (level < BLOCKING_LEVELS && is_readable(peer.__sockaddr__, length))
        describe_peer(peer.__sockaddr__, length);
    WATCH_FOR_UNWINDING();
    const int result = REAL(connect)(fd, peer, length);
    target_forget(fd);
    io_end(level, IO_connect, result);
    return result;
}

static int epoll_pwait2_by_kernel(int fd, struct epoll_event *events, int count,
                                  const struct timespec *timeout, const sigset_t *mask)
{
    return (int)syscall(SYS_epoll_pwait2, fd, events, count, timeout, mask, sizeof(uint64_t));
}

__typeof__(epoll_pwait2_by_kernel) epoll_pwait2;
DECLARE_REAL_OR(epoll_pwait2, epoll_pwait2_by_kernel);
/* clang-format off */
HOOK_OF_DECLARED(epoll_pwait2, int, epoll_pwait2,
                 (int fd, struct epoll_event *events, int count, const struct timespec *timeout,
                  const sigset_t *mask),
                 (fd, events, count, timeout, mask), fd, count, result)
/* clang-format on */

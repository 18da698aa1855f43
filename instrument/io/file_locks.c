/* Locks on files. Each hook first makes its call in the form that cannot wait. */
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/file.h>
#include <unistd.h>

#include "instrument/io/targets.h"
#include "instrument/waits/waits.h"
#include "libprofile/process/thread_writer.h"

DECLARE_REAL(flock);
DECLARE_REAL(fcntl);
DECLARE_REAL(lockf);

/* Whether the attempt found the lock taken. If so, errno is as it was before the attempt. */
static bool was_taken(int result, int saved_errno)
{
    if (result == 0 || (errno != EAGAIN && errno != EACCES))
        return false;
    errno = saved_errno;
    return true;
}

static const void *as_object(int fd)
{
    struct buffer_writer *writer = blocking_writer(CATEGORY_LOCK);

    if (writer)
        target_describe(writer, fd);
    return (const void *)(intptr_t)fd;
}

#define WAIT_FOR_FILE(call, fd, attempt, real_call)                                                \
    ({                                                                                             \
        const int saved_errno = errno, result = attempt;                                           \
        was_taken(result, saved_errno)                                                             \
            ? WAIT(call, as_object(fd), NULL, errno_if_failed, real_call)                          \
            : result;                                                                              \
    })

EXPORT int flock(int fd, int operation)
{
    if ((operation != LOCK_SH && operation != LOCK_EX) || !writer_for(CATEGORY_LOCK))
        return REAL(flock)(fd, operation);
    return WAIT_FOR_FILE(flock, fd, REAL(flock)(fd, operation | LOCK_NB),
                         REAL(flock)(fd, operation));
}

static NOINLINE int lock_range(int fd, int command, void *range)
{
    /* The call is a cancellation point, and the attempt is not. */
    pthread_testcancel();
    return WAIT_FOR_FILE(fcntl, fd,
                         REAL(fcntl)(fd, command == F_SETLKW ? F_SETLK : F_OFD_SETLK, range),
                         REAL(fcntl)(fd, command, range));
}

EXPORT int fcntl(int fd, int command, ...)
{
    va_list arguments;

    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if ((command == F_SETLKW || command == F_OFD_SETLKW) && writer_for(CATEGORY_LOCK))
        return lock_range(fd, command, argument);
    return REAL(fcntl)(fd, command, argument);
}

EXPORT int lockf(int fd, int command, off_t size)
{
    if (command != F_LOCK || !writer_for(CATEGORY_LOCK))
        return REAL(lockf)(fd, command, size);
    pthread_testcancel();
    return WAIT_FOR_FILE(lockf, fd, REAL(lockf)(fd, F_TLOCK, size), REAL(lockf)(fd, command, size));
}

/* With 64-bit offsets, libc has these as aliases too. */
EXPORT int fcntl64(int fd, int command, ...) __attribute__((alias("fcntl")));
EXPORT int lockf64(int fd, int command, off64_t size) __attribute__((alias("lockf")));

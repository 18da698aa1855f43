/* Messages for the system's log. Each is formatted twice: once for the trace, and once by libc. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <syslog.h>

#include "libprofile/buffer/scratch.h"
#include "libprofile/process/thread_writer.h"
#include "libprofile/sys/guard.h"
#include "libprofile/sys/real.h"

/* With a `level` of fortification of 0, these are the plain functions. */
EXPORT void __syslog_chk(int priority, int level, const char *format, ...);
EXPORT void __vsyslog_chk(int priority, int level, const char *format, va_list arguments);
int __vsnprintf_chk(char *text, size_t size, int level, size_t room, const char *format,
                    va_list arguments);

DECLARE_REAL(vsyslog);
DECLARE_REAL(__vsyslog_chk);

enum { MESSAGE_BYTES = 1024 };

_Static_assert((int)MESSAGE_BYTES <= SCRATCH_BYTES, "a message is built in scratch");

/* The formatting takes no more stack here than it then does in libc. */
static __attribute__((format(printf, 3, 0))) void
record_message(int priority, int level, const char *format, va_list arguments)
{
    struct buffer_writer *owner = writer_for(CATEGORY_LOG);
    va_list copy;

    if (!owner || !(setlogmask(0) & LOG_MASK(LOG_PRI(priority))) || !guard_enter())
        return;
    const int saved_errno = errno;
    const struct scratch scratch = scratch_take(owner);
    char *text = scratch.bytes;
    va_copy(copy, arguments);
    const int length = __vsnprintf_chk(text, MESSAGE_BYTES, level, MESSAGE_BYTES, format, copy);
    va_end(copy);
    errno = saved_errno;
    guard_leave();

    struct buffer_writer *writer = writer_for(CATEGORY_LOG);
    if (writer && length >= 0)
        writer_write(writer, EVENT_SYSLOG, LOG_PRI(priority), text,
                     length < MESSAGE_BYTES ? (size_t)length : MESSAGE_BYTES - 1);
    scratch_release(owner, scratch);
}

EXPORT void vsyslog(int priority, const char *format, va_list arguments)
{
    record_message(priority, 0, format, arguments);
    REAL(vsyslog)(priority, format, arguments);
}

EXPORT void syslog(int priority, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    record_message(priority, 0, format, arguments);
    REAL(vsyslog)(priority, format, arguments);
    va_end(arguments);
}

__attribute__((format(printf, 3, 0))) void __vsyslog_chk(int priority, int level,
                                                         const char *format, va_list arguments)
{
    record_message(priority, level, format, arguments);
    REAL(__vsyslog_chk)(priority, level, format, arguments);
}

__attribute__((format(printf, 3, 4))) void __syslog_chk(int priority, int level, const char *format,
                                                        ...)
{
    va_list arguments;

    va_start(arguments, format);
    record_message(priority, level, format, arguments);
    REAL(__vsyslog_chk)(priority, level, format, arguments);
    va_end(arguments);
}

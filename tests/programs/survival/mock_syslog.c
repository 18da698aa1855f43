/* Stands in for libc's syslog: it formats the message, and sends it nowhere. */
#include <stdarg.h>
#include <stdio.h>
#include <syslog.h>

void vsyslog(int priority, const char *format, va_list arguments)
{
    static char text[1024];

    (void)priority;
    vsnprintf(text, sizeof text, format, arguments);
}

void syslog(int priority, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsyslog(priority, format, arguments);
    va_end(arguments);
}

/* Forks, and the exits that run no exit handlers. */
#include <stdlib.h>
#include <unistd.h>

#include "libprofile/process.h"
#include "libprofile/real.h"

DECLARE_REAL(fork);
DECLARE_REAL(_exit);

EXPORT pid_t fork(void)
{
    process_before_fork();
    pid_t pid = REAL(fork)();
    process_after_fork(pid);
    return pid;
}

EXPORT void _exit(int status)
{
    process_exit(status);
    REAL(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

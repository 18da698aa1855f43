/* Forks, and the exits that run no exit handlers. */
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <paths.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "libprofile/process/children.h"
#include "libprofile/process/process.h"
#include "libprofile/sys/late_binding.h"
#include "libprofile/sys/real.h"
#include "libprofile/sys/relocation.h"
#include "protocol/kernel.h"

DECLARE_REAL(fork);
DECLARE_REAL(_exit);
DECLARE_REAL(quick_exit);

static pid_t fork_by(pid_t (*real_fork_function)(void), enum child_kind kind)
{
    struct child_creation creation;

    child_creation_begin_fork(&creation, kind);
    const pid_t pid = real_fork_function();
    child_creation_end_fork(&creation, pid);
    return pid;
}

EXPORT pid_t fork(void)
{
    return fork_by(REAL(fork), CHILD_BY_FORK);
}

/* Before 2.34, glibc has no other way to fork and keep its own state right. */
static pid_t fork_with_handlers(void)
{
    return REAL(fork)();
}

pid_t _Fork(void);
DECLARE_REAL_OR(_Fork, fork_with_handlers);

EXPORT pid_t _Fork(void)
{
    return fork_by(REAL(_Fork), CHILD_BY_FORK);
}

/* Before 2.34, glibc had it in libutil, which the program may load at any time. */
static int forkpty_of_libutil(int *master, char *name, const struct termios *modes,
                              const struct winsize *size)
{
    __typeof__(&forkpty) real = LATE(forkpty, NULL);

    return real ? real(master, name, modes, size) : (errno = ENOSYS, -1);
}

DECLARE_REAL_OR(forkpty, forkpty_of_libutil);

EXPORT int forkpty(int *master, char *name, const struct termios *modes, const struct winsize *size)
{
    struct child_creation creation;

    /* The one in libutil calls fork, and so its hook. */
    ensure_relocated();
    if (strverscmp(gnu_get_libc_version(), "2.34") < 0)
        return REAL(forkpty)(master, name, modes, size);
    child_creation_begin_fork(&creation, CHILD_BY_FORKPTY);
    const pid_t pid = REAL(forkpty)(master, name, modes, size);
    child_creation_end_fork(&creation, pid);
    return pid;
}

static int give_up_standard_streams(void)
{
    const int fd = open(_PATH_DEVNULL, O_RDWR);
    struct stat status;

    if (fd < 0)
        return -1;
    if (fstat(fd, &status) < 0 || !S_ISCHR(status.st_mode) || status.st_rdev != makedev(1, 3)) {
        close(fd);
        errno = ENODEV;
        return -1;
    }
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        dup2(fd, standard);
    if (fd > STDERR_FILENO)
        close(fd);
    return 0;
}

/* libc's daemon ends the parent where no hook can see it, before the trace so far is written. */
EXPORT int daemon(int keeps_folder, int keeps_streams)
{
    const pid_t pid = fork_by(REAL(fork), CHILD_BY_DAEMON);

    if (pid > 0)
        _exit(0);
    if (pid < 0 || setsid() < 0)
        return -1;
    if (!keeps_folder)
        KERNEL_REGARDLESS(chdir, "/");
    return keeps_streams ? 0 : give_up_standard_streams();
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

EXPORT void quick_exit(int status)
{
    process_expect_quick_exit(status);
    REAL(quick_exit)(status);
    __builtin_unreachable();
}

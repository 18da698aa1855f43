/* Waits that another process ends: for locks on a file, and in calls that have no hook.
 *
 *     outside_waits locks|unhooked|vfork|often */
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "known_wait.h"

static int ends[2];

static int open_file(void)
{
    return open("ledger.lock", O_RDWR | O_CREAT, 0600);
}

static OUT_OF_LINE void in_flock(int fd)
{
    EXPECT(flock(fd, LOCK_EX) == 0);
}

static OUT_OF_LINE void in_fcntl(int fd)
{
    EXPECT(fcntl(fd, F_SETLKW, &(struct flock){.l_type = F_WRLCK}) == 0);
}

static OUT_OF_LINE void in_description(int fd)
{
    EXPECT(fcntl(fd, F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK}) == 0);
}

static OUT_OF_LINE void in_lockf(int fd)
{
    EXPECT(lockf(fd, F_LOCK, 0) == 0);
}

static void contend(const char *name, void (*lock)(int fd))
{
    char byte;

    if (fork() == 0) {
        lock(open_file());
        EXPECT(write(ends[1], "", 1) == 1);
        usleep(HOLD_MICROSECONDS);
        _exit(0);
    }
    const int fd = open_file();
    EXPECT(read(ends[0], &byte, 1) == 1);
    errno = EDOM;
    KNOWN_WAIT_AS(name, lock(fd); EXPECT(errno == EDOM));
    EXPECT(wait(NULL) > 0 && close(fd) == 0);
}

static void send_lines(int count, useconds_t pause)
{
    if (fork() != 0)
        return;
    for (int i = 0; i < count; i++) {
        usleep(pause);
        EXPECT(write(ends[1], "\n", 1) == 1);
    }
    _exit(0);
}

static OUT_OF_LINE void in_stdio(FILE *stream, int lines)
{
    const long cpu_ns = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
    const long began = nanoseconds_on(CLOCK_MONOTONIC);

    while (lines-- > 0)
        EXPECT(fgetc(stream) == '\n');
    printf("%s %ld\n", __func__,
           nanoseconds_on(CLOCK_MONOTONIC) - began -
               (nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_ns));
}

static OUT_OF_LINE void in_system_call(void)
{
    char byte;

    KNOWN_WAIT(EXPECT(syscall(SYS_read, ends[0], &byte, 1) == 1));
}

static OUT_OF_LINE void start_slow_child(void)
{
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): under test
     */
    if (vfork() == 0) {
        usleep(2 * HOLD_MICROSECONDS);
        _exit(0);
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2 && pipe(ends) == 0);
    FILE *stream = fdopen(ends[0], "r");

    if (strcmp(argv[1], "locks") == 0) {
        contend("in_flock", in_flock);
        contend("in_fcntl", in_fcntl);
        contend("in_description", in_description);
        contend("in_lockf", in_lockf);
        EXPECT(flock(-1, LOCK_EX) < 0 && errno == EBADF);
        EXPECT(fcntl(open_file(), F_SETLKW, NULL) < 0 && errno == EFAULT);
    } else if (strcmp(argv[1], "unhooked") == 0) {
        send_lines(2, 2 * HOLD_MICROSECONDS);
        in_stdio(stream, 1);
        in_system_call();
    } else if (strcmp(argv[1], "vfork") == 0) {
        start_slow_child();
    } else {
        send_lines(2000, 500);
        in_stdio(stream, 2000);
    }
    while (wait(NULL) > 0)
        continue;
    return 0;
}

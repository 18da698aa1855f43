/* Starts itself again in every way, with an environment that keeps the preload or one that is
 * nearly empty. Each child calls in_image once.
 *
 *     children keeping|dropping|replacing|probing */
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../expect.h"

#define SELF "./children"

enum { EXEC_WAYS = 11 };

static char *arguments[] = {SELF, "image", NULL};

static OUT_OF_LINE int in_image(void)
{
    const char *preload = getenv("LD_PRELOAD");

    EXPECT(getenv("MARK") && preload && strstr(preload, "libm.so.6"));
    return 0;
}

static OUT_OF_LINE void in_fork(void)
{
    __asm__ volatile("");
}

static UNTRACED void exec_by(int way)
{
    switch (way) {
    case 0:
        execve(SELF, arguments, environ);
        break;
    case 1:
        execv(SELF, arguments);
        break;
    case 2:
        execvp(SELF, arguments);
        break;
    case 3:
        execvpe(SELF, arguments, environ);
        break;
    case 4:
        execl(SELF, SELF, "image", NULL);
        break;
    case 5:
        execlp(SELF, SELF, "image", NULL);
        break;
    case 6:
        execle(SELF, SELF, "image", NULL, environ);
        break;
    case 7:
        fexecve(open(SELF, O_RDONLY), arguments, environ);
        break;
    case 8:
        syscall(SYS_execve, SELF, arguments, environ);
        break;
    case 9:
        syscall(SYS_execveat, AT_FDCWD, SELF, arguments, environ, 0);
        break;
    default:
#if __GLIBC_PREREQ(2, 34)
        execveat(AT_FDCWD, SELF, arguments, environ, 0);
#else
        execv(SELF, arguments);
#endif
    }
    _exit(4);
}

static UNTRACED void reap(void)
{
    int status;

    EXPECT(wait(&status) > 0 && status == 0);
}

static UNTRACED void spawn_by(const char *name)
{
    __typeof__(posix_spawn) *spawn = dlsym(RTLD_DEFAULT, name);
    int pid_or_fd;

    EXPECT(spawn(&pid_or_fd, "./missing", NULL, NULL, arguments, environ) == ENOENT);
    EXPECT(spawn(&pid_or_fd, SELF, NULL, NULL, arguments, environ) == 0);
    reap();
}

static UNTRACED void start_in_every_way(void)
{
    for (int way = 0; way < EXEC_WAYS; way++) {
        if (fork() == 0) {
            in_fork();
            exec_by(way);
        }
        reap();
    }
    if (vfork() == 0)
        exec_by(0);
    reap();
    spawn_by("posix_spawn");
    spawn_by("posix_spawnp");
    spawn_by("pidfd_spawn");
    spawn_by("pidfd_spawnp");
}

/* The program's own preload must stay, whatever becomes of ours. */
static UNTRACED void set_environment(int drops)
{
    const char *former = drops ? NULL : getenv("LD_PRELOAD");
    char preload[8192];

    snprintf(preload, sizeof preload, "%s libm.so.6", former ? former : "");
    EXPECT(!drops || clearenv() == 0);
    EXPECT(setenv("LD_PRELOAD", preload, 1) == 0 && setenv("MARK", "1", 1) == 0);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    const int drops = strcmp(argv[1], "dropping") == 0;

    if (strcmp(argv[1], "image") == 0)
        return in_image();
    if (strcmp(argv[1], "probing") == 0) {
        __typeof__(posix_spawn) *spawn = dlsym(RTLD_DEFAULT, "pidfd_spawn");
        const int error =
            spawn ? spawn(&(int){0}, "./missing", NULL, NULL, arguments, NULL) : ENOSYS;
        return puts(strerror(error)) < 0;
    }
    set_environment(drops);
    if (strcmp(argv[1], "replacing") == 0)
        exec_by(0);
    start_in_every_way();
    /* These two may put the preload back in our own environment. */
    EXPECT(system("exec " SELF " image") == 0);
    set_environment(drops);
    EXPECT(pclose(popen("exec " SELF " image", "r")) == 0);
    return 0;
}

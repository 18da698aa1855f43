/* The pidfd functions of glibc 2.39, for a libc that lacks them. As there, they spawn without
 * passing a hook. */
#include <dlfcn.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <unistd.h>

static pid_t latest;

#define STAND_IN(name, model)                                                                      \
    int name(int *pidfd, const char *path, const posix_spawn_file_actions_t *actions,              \
             const posix_spawnattr_t *attributes, char *const arguments[],                         \
             char *const environment[])                                                            \
    {                                                                                              \
        __typeof__(model) *spawn = dlsym(RTLD_NEXT, #model);                                       \
        const int error = spawn(&latest, path, actions, attributes, arguments, environment);       \
        if (!error)                                                                                \
            *pidfd = (int)syscall(SYS_pidfd_open, latest, 0);                                      \
        return error;                                                                              \
    }

STAND_IN(pidfd_spawn, posix_spawn)
STAND_IN(pidfd_spawnp, posix_spawnp)

pid_t pidfd_getpid(int pidfd)
{
    return pidfd < 0 ? -1 : latest;
}

/* The calls that start a new program: the exec family, and those that also make its process. The
 * manager hears of each image beforehand, so that it can say which never joined, and why. */
#include "instrument/process/images.h"

#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libprofile/process/children.h"
#include "libprofile/process/environment.h"
#include "libprofile/process/image_memory.h"
#include "libprofile/process/process.h"
#include "libprofile/process/timer_sampler.h"
#include "libprofile/sys/real.h"
#include "libprofile/sys/relocation.h"
#include "libprofile/sys/side_stack.h"
#include "protocol/line.h"

/* These came with glibc 2.39, which may be the one that we run with even if we are built with an
 * older one. */
#if !__GLIBC_PREREQ(2, 39)
__typeof__(posix_spawn) pidfd_spawn, pidfd_spawnp;
#endif
pid_t pidfd_getpid(int pidfd);

/* A program may find those by name where libc has none. ENOSYS is what libc's own return on a
 * kernel that is too old, so their callers have a fallback. */
static int spawn_is_missing(int *pidfd, const char *path, const posix_spawn_file_actions_t *actions,
                            const posix_spawnattr_t *attributes, char *const arguments[],
                            char *const environment[])
{
    (void)pidfd, (void)path, (void)actions, (void)attributes, (void)arguments, (void)environment;
    return ENOSYS;
}

static pid_t pid_is_unknown(int pidfd)
{
    (void)pidfd;
    return -1;
}

DECLARE_REAL(execve);
DECLARE_REAL(execvpe);
DECLARE_REAL(fexecve);
DECLARE_REAL(posix_spawn);
DECLARE_REAL(posix_spawnp);
DECLARE_REAL_OR(pidfd_spawn, spawn_is_missing);
DECLARE_REAL_OR(pidfd_spawnp, spawn_is_missing);
DECLARE_REAL_OR(pidfd_getpid, pid_is_unknown);
DECLARE_REAL(syscall);
DECLARE_REAL(system);
DECLARE_REAL(popen);

/* A copy goes on the stack only if no memory can be mapped, as under a seccomp filter. */
#define PREPARE_ENVIRONMENT(environment, place)                                                    \
    ensure_relocated();                                                                            \
    const size_t length =                                                                          \
        environment_needs_copy(environment, place) ? environment_copy_length(environment) : 0;     \
    void *memory __attribute__((cleanup(image_memory_free))) =                                     \
        length ? image_memory_new(length * sizeof(char *)) : NULL;                                 \
    char *on_stack[length && !memory ? length : 1];                                                \
    if (length)                                                                                    \
    (environment) = environment_for_image(environment, place, memory ? memory : on_stack)

struct exec_call {
    int fd; /* the folder that `path` starts from, or negative */
    const char *path;
    char *const *environment;
};

static void announce_exec(void *argument)
{
    const struct exec_call *call = argument;
    char whole[IMAGE_PATH_BYTES];
    struct line line = line_in(whole, sizeof whole);
    const char *path = call->path ? call->path : "";
    struct image_request image;

    if (call->fd >= 0 && *path != '/') {
        line_add(&line, "/proc/self/fd/");
        line_add_number(&line, (uint64_t)call->fd);
        line_add(&line, *path ? "/" : "");
    }
    line_add(&line, path);
    environment_describe_image(&image, whole, call->environment);
    process_request(REQUEST_EXEC, &image, sizeof image, NULL, 0);
}

static void before_exec_at(int fd, const char *path, char *const *environment)
{
    timer_sampler_settle();
    if (process_is_traced())
        side_stack_run(announce_exec, &(struct exec_call){fd, path, environment});
}

static void before_exec(const char *path, char *const *environment)
{
    before_exec_at(-1, path, environment);
}

static int after_failed_exec(int result)
{
    process_resume_after_exec();
    return result;
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    PREPARE_ENVIRONMENT(environment, IMAGE_IN_THIS_PROCESS);
    before_exec(path, environment);
    return after_failed_exec(REAL(execve)(path, arguments, environment));
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    PREPARE_ENVIRONMENT(environment, IMAGE_IN_THIS_PROCESS);
    before_exec(file, environment);
    return after_failed_exec(REAL(execvpe)(file, arguments, environment));
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
    PREPARE_ENVIRONMENT(environment, IMAGE_IN_THIS_PROCESS);
    before_exec_at(fd, "", environment);
    return after_failed_exec(REAL(fexecve)(fd, arguments, environment));
}

static int execveat_by_kernel(int fd, const char *path, char *const arguments[],
                              char *const environment[], int flags)
{
    return (int)REAL(syscall)(SYS_execveat, fd, path, arguments, environment, flags);
}

__typeof__(execveat_by_kernel) execveat;
DECLARE_REAL_OR(execveat, execveat_by_kernel);

EXPORT int execveat(int fd, const char *path, char *const arguments[], char *const environment[],
                    int flags)
{
    PREPARE_ENVIRONMENT(environment, IMAGE_IN_THIS_PROCESS);
    before_exec_at(fd, path, environment);
    return after_failed_exec(REAL(execveat)(fd, path, arguments, environment, flags));
}

long exec_by_system_call(long number, const long *words)
{
    const bool is_at = number == SYS_execveat;
    const char *path = (const char *)words[is_at];
    char *const *environment = (char *const *)words[is_at + 2];

    PREPARE_ENVIRONMENT(environment, IMAGE_IN_THIS_PROCESS);
    before_exec_at(is_at ? (int)words[0] : AT_FDCWD, path, environment);
    return after_failed_exec(
        (int)(is_at ? REAL(syscall)(number, words[0], path, words[2], environment, words[4])
                    : REAL(syscall)(number, path, words[1], environment)));
}

EXPORT int execv(const char *path, char *const arguments[])
{
    ensure_relocated();
    return execve(path, arguments, environ);
}

EXPORT int execvp(const char *file, char *const arguments[])
{
    ensure_relocated();
    return execvpe(file, arguments, environ);
}

static int exec_list(__typeof__(execve) *exec, const char *path, const char *first, va_list rest,
                     bool has_environment)
{
    size_t count = 1;
    va_list counting;

    ensure_relocated();
    va_copy(counting, rest);
    while (va_arg(counting, char *))
        count++;
    va_end(counting);

    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(path, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define HOOK_EXEC_LIST(name, exec, has_environment)                                                \
    EXPORT int name(const char *path, const char *first, ...)                                      \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        const int result = exec_list(exec, path, first, rest, has_environment);                    \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

HOOK_EXEC_LIST(execl, execve, false)
HOOK_EXEC_LIST(execle, execve, true)
HOOK_EXEC_LIST(execlp, execvpe, false)

static void before_spawn(struct child_creation *creation, enum child_kind kind, const char *path,
                         char *const *environment)
{
    struct image_request image;

    environment_describe_image(&image, path, environment);
    child_creation_begin(creation, kind, &image);
}

#define HOOK_SPAWN(name)                                                                           \
    EXPORT int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,       \
                    const posix_spawnattr_t *attributes, char *const arguments[],                  \
                    char *const environment[])                                                     \
    {                                                                                              \
        struct child_creation creation;                                                            \
        pid_t unwanted;                                                                            \
        pid = pid ? pid : &unwanted;                                                               \
        PREPARE_ENVIRONMENT(environment, IMAGE_IN_CHILD);                                          \
        before_spawn(&creation, CHILD_BY_POSIX_SPAWN, path, environment);                          \
        const int error = REAL(name)(pid, path, actions, attributes, arguments, environment);      \
        child_creation_end(&creation, error ? CHILD_FAILED : *pid);                                \
        return error;                                                                              \
    }

HOOK_SPAWN(posix_spawn)
HOOK_SPAWN(posix_spawnp)

static long pid_behind(const int *pidfd)
{
    const int saved_errno = errno;
    const pid_t pid = pidfd ? REAL(pidfd_getpid)(*pidfd) : 0;

    errno = saved_errno;
    return pid > 0 ? pid : CHILD_IS_NEWEST;
}

#define HOOK_PIDFD_SPAWN(name)                                                                     \
    EXPORT int name(int *pidfd, const char *path, const posix_spawn_file_actions_t *actions,       \
                    const posix_spawnattr_t *attributes, char *const arguments[],                  \
                    char *const environment[])                                                     \
    {                                                                                              \
        struct child_creation creation;                                                            \
        PREPARE_ENVIRONMENT(environment, IMAGE_IN_CHILD);                                          \
        before_spawn(&creation, CHILD_BY_PIDFD_SPAWN, path, environment);                          \
        const int error = REAL(name)(pidfd, path, actions, attributes, arguments, environment);    \
        child_creation_end(&creation,                                                              \
                           error || !creation.grant.id ? CHILD_FAILED : pid_behind(pidfd));        \
        return error;                                                                              \
    }

HOOK_PIDFD_SPAWN(pidfd_spawn)
HOOK_PIDFD_SPAWN(pidfd_spawnp)

static void before_shell(struct child_creation *creation, enum child_kind kind)
{
    ensure_relocated();
    environment_prepare_for_shell();
    before_spawn(creation, kind, _PATH_BSHELL, environ);
}

EXPORT int system(const char *command)
{
    struct child_creation creation;

    before_shell(&creation, CHILD_BY_SYSTEM);
    const int status = REAL(system)(command);
    child_creation_end(&creation, CHILD_HAS_ENDED);
    return status;
}

EXPORT FILE *popen(const char *command, const char *mode)
{
    struct child_creation creation;

    before_shell(&creation, CHILD_BY_POPEN);
    FILE *stream = REAL(popen)(command, mode);
    child_creation_end(&creation, stream ? CHILD_IS_NEWEST : CHILD_FAILED);
    return stream;
}

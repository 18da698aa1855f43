#include "protocol/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol/kernel.h"
#include "protocol/line.h"
#include "relative_paths.h"

enum { EXIT_CANNOT_RUN = 127, MAX_DESCRIPTORS_TO_CLOSE = 1 << 20 };

static void resolve_path(int fd, const char *fallback, char path[PATH_MAX])
{
    char link[32];
    struct line line = line_in(link, sizeof link);

    line_add(&line, "/proc/self/fd/");
    line_add_number(&line, (uint64_t)fd);
    long length = KERNEL(readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
    if (length > 0) {
        path[length] = '\0';
    } else {
        line = line_in(path, PATH_MAX);
        line_add(&line, fallback);
    }
}

static bool find(int fd, const char *fallback, const char *const *places, char path[PATH_MAX])
{
    path[0] = '\0';
    resolve_path(fd, fallback, path);
    const char *slash = strrchr(path, '/');
    const size_t folder_length = slash ? (size_t)(slash + 1 - path) : 0;
    for (; *places; places++) {
        struct line line = {path, PATH_MAX, folder_length};
        line_add(&line, *places);
        if (KERNEL(faccessat, AT_FDCWD, path, F_OK) == 0)
            return true;
    }
    return false;
}

bool launch_find_manager(int fd, const char *fallback, char path[PATH_MAX])
{
    static const char *const PLACES[] = {MANAGER_NAME, MANAGER_FROM_BINDIR "/" MANAGER_NAME,
                                         MANAGER_FROM_LIBDIR "/" MANAGER_NAME, NULL};
    return find(fd, fallback, PLACES, path);
}

bool launch_find_library(int fd, const char *fallback, char path[PATH_MAX])
{
    static const char *const PLACES[] = {LIBRARY_NAME, LIBRARY_FROM_BINDIR "/" LIBRARY_NAME, NULL};
    return find(fd, fallback, PLACES, path);
}

bool launch_find_beside(int fd, const char *fallback, const char *relative, char path[PATH_MAX])
{
    return find(fd, fallback, (const char *const[]){relative, NULL}, path);
}

static void close_from(unsigned first)
{
    struct rlimit limit = {0};

    if (KERNEL(close_range, first, ~0U) == 0)
        return;
    KERNEL(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    for (unsigned fd = first; fd < limit.rlim_cur && fd < MAX_DESCRIPTORS_TO_CLOSE; fd++)
        KERNEL(close, fd);
}

static void keep_only_listener(int listen_fd)
{
    if (listen_fd == MANAGER_LISTEN_FD)
        KERNEL(fcntl, listen_fd, F_SETFD, 0);
    else
        KERNEL(dup3, listen_fd, MANAGER_LISTEN_FD);
    close_from(MANAGER_LISTEN_FD + 1);
    for (int fd = 0; fd < MANAGER_LISTEN_FD; fd++) {
        KERNEL(close, fd);
        if (KERNEL(openat, AT_FDCWD, "/dev/null", O_RDWR) < 0)
            KERNEL(memfd_create, "null");
    }
}

static bool is_passed_on(const char *entry)
{
    static const char *const DROPPED[] = {"LD_PRELOAD=", "LD_AUDIT=", LINK_VARIABLE "="};

    for (size_t i = 0; i < sizeof DROPPED / sizeof *DROPPED; i++)
        if (strncmp(entry, DROPPED[i], strlen(DROPPED[i])) == 0)
            return false;
    return true;
}

static _Noreturn void become_manager(const char *const *arguments, const struct session_link *link)
{
    char link_entry[LINK_ENTRY_BYTES];
    size_t count = 0;

    while (environ[count])
        count++;
    char **environment =
        kernel_address(KERNEL(mmap, NULL, (count + 3) * sizeof(char *), PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1));
    if (environment) {
        char **next = environment;
        /* Before 2.76, GLib's own allocator has locks that a snapshot's fork could inherit held. */
        static char use_malloc[] = "G_SLICE=always-malloc";
        *next++ = use_malloc;
        for (size_t i = 0; i < count; i++)
            if (is_passed_on(environ[i]))
                *next++ = environ[i];
        session_link_format(link, link_entry);
        *next = link_entry;
        KERNEL(execve, arguments[0], arguments, environment);
    }
    for (;;)
        KERNEL(exit_group, EXIT_CANNOT_RUN);
}

static _Noreturn void become_supervisor(int listen_fd, const char *const *arguments,
                                        const struct session_link *link)
{
    KERNEL(setsid);
    KERNEL(prctl, PR_SET_NAME, "fxtprof-keeper");
    keep_only_listener(listen_fd);
    long manager = KERNEL(clone, SIGCHLD);
    if (manager == 0)
        become_manager(arguments, link);
    close_from(0);
    KERNEL(chdir, "/");
    if (manager > 0)
        KERNEL(wait4, manager);
    for (;;)
        KERNEL(exit_group, 0);
}

int launch_manager(const char *const *arguments, const struct session_link *link)
{
    const uint64_t all_signals = UINT64_MAX;
    uint64_t mask = 0;
    int listen_fd = rendezvous_listen(link->socket_name);

    if (listen_fd < 0)
        return listen_fd;
    /* The supervisor must never run one of the program's handlers. */
    KERNEL(rt_sigprocmask, SIG_SETMASK, &all_signals, &mask, sizeof mask);
    long supervisor = KERNEL(clone, 0);
    /* An emulator makes only ordinary children. Better one that wait() sees than no trace. */
    if (supervisor == -EINVAL)
        supervisor = KERNEL(clone, SIGCHLD);
    if (supervisor == 0)
        become_supervisor(listen_fd, arguments, link);
    KERNEL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    KERNEL(close, listen_fd);
    return (int)supervisor;
}

void launch_reap(int supervisor)
{
    while (KERNEL(wait4, supervisor, NULL, __WALL) == -EINTR)
        continue;
}

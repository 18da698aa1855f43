#include "protocol/seccomp/probe.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "protocol/kernel.h"

struct trial {
    const char *name;
    enum call_role role;
    long number;
    long use; /* what goes into `fatal_calls`: the number, or a use of it */
    long arguments[4];
};

#define CALL(role, name, ...)                                                                      \
    {                                                                                              \
#name, ROLE_##role, SYS_##name, SYS_##name,                                                \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define USE(use, name, ...)                                                                        \
    {                                                                                              \
#name, ROLE_OPTIONAL, SYS_##name, use,                                                     \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

static const struct rlimit NO_CORE;

/* The arguments make each call fail or do no harm. A filter judges it before the kernel does. */
static const struct trial TRIALS[] = {
    /* These come first, so that a child that is killed leaves no core dump. */
    USE(CALL_TO_MANAGE_LIMITS, prlimit64, 0, RLIMIT_CORE, (long)&NO_CORE),
    CALL(OPTIONAL, prctl, PR_SET_DUMPABLE, 0),

    CALL(PROVIDER, clock_gettime, CLOCK_THREAD_CPUTIME_ID),
    CALL(PROVIDER, connect, -1),
    CALL(PROVIDER, faccessat, -1),
    CALL(PROVIDER, fcntl, -1, F_GETFD),
    CALL(PROVIDER, futex, 0, FUTEX_WAKE),
    CALL(PROVIDER, geteuid, 0),
    CALL(PROVIDER, getpid, 0),
    CALL(PROVIDER, getppid, 0),
    CALL(PROVIDER, getsockopt, -1, SOL_SOCKET, SO_PEERCRED),
    CALL(PROVIDER, gettid, 0),
    CALL(PROVIDER, madvise, 0, 0, MADV_WIPEONFORK),
    CALL(PROVIDER, nanosleep, 0),
    CALL(PROVIDER, recvmsg, -1),
    CALL(PROVIDER, rt_sigtimedwait, 0),
    CALL(PROVIDER, sendto, -1),
    CALL(PROVIDER, setsockopt, -1, SOL_SOCKET, SO_SNDTIMEO),
    CALL(PROVIDER, socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC),
    CALL(PROVIDER, tgkill, 0),

    CALL(MANAGER, accept4, -1),
    CALL(MANAGER, bind, -1),
    CALL(MANAGER, clone3, 0),
    CALL(MANAGER, dup3, -1, -1),
    CALL(MANAGER, epoll_create1, -1),
    CALL(MANAGER, epoll_ctl, -1),
    CALL(MANAGER, eventfd2, 0, -1),
    CALL(MANAGER, ftruncate, -1),
    CALL(MANAGER, getcwd, 0),
    CALL(MANAGER, getdents64, -1),
    CALL(MANAGER, getrandom, 0),
    CALL(MANAGER, kill, INT32_MAX, 0),
    CALL(MANAGER, listen, -1),
    CALL(MANAGER, lseek, -1),
    CALL(MANAGER, mremap, 0),
    CALL(MANAGER, pipe2, 0, -1),
    CALL(MANAGER, renameat, -1),
    CALL(MANAGER, sendmsg, -1),
    CALL(MANAGER, shutdown, -1),
    CALL(MANAGER, unlinkat, -1),
#ifdef SYS_poll
    /* glibc prefers the older calls, on an architecture that has them. */
    CALL(MANAGER, dup2, -1, -1),
    CALL(MANAGER, epoll_wait, -1),
    CALL(MANAGER, poll, 0),
    CALL(MANAGER, readlink, 0),
    CALL(MANAGER, unlink, 0),
#else
    CALL(MANAGER, epoll_pwait, -1),
    CALL(MANAGER, ppoll, 0, -1),
#endif

    CALL(OPTIONAL, chdir, 0),
    CALL(OPTIONAL, close_range, 1, 0),
    CALL(OPTIONAL, fchmod, -1),
    CALL(OPTIONAL, fstatfs, -1),
    CALL(OPTIONAL, getcpu, 0),
    CALL(OPTIONAL, getpeername, -1),
    CALL(OPTIONAL, getsockname, -1),
    CALL(OPTIONAL, getxattr, 0),
    CALL(OPTIONAL, ioctl, -1),
    CALL(OPTIONAL, linkat, -1),
    CALL(OPTIONAL, memfd_create, 0),
    CALL(OPTIONAL, mincore, 0),
    CALL(OPTIONAL, mlock, 0),
    CALL(OPTIONAL, mlock2, 0),
    CALL(OPTIONAL, msync, 0),
    CALL(OPTIONAL, munlock, 0),
    CALL(OPTIONAL, munlockall, 0),
    CALL(OPTIONAL, perf_event_open, 0),
    CALL(OPTIONAL, pidfd_getfd, -1),
    CALL(OPTIONAL, pidfd_open, -1),
    CALL(OPTIONAL, prctl, PR_GET_NAME),
    CALL(OPTIONAL, prctl, PR_SET_NAME),
    CALL(OPTIONAL, prctl, PR_SET_PTRACER),
    CALL(OPTIONAL, process_vm_readv, 0),
    CALL(OPTIONAL, readlinkat, -1),
    CALL(OPTIONAL, sched_getaffinity, 0),
    CALL(OPTIONAL, setsid, 0),
    CALL(OPTIONAL, shmat, -1),
    CALL(OPTIONAL, shmctl, -1),
    CALL(OPTIONAL, shmget, 0),
    CALL(OPTIONAL, sigaltstack, 0),
    CALL(OPTIONAL, signalfd4, -1),
    CALL(OPTIONAL, statfs, 0),
    CALL(OPTIONAL, timer_create, -1),
    CALL(OPTIONAL, timer_delete, -1),
    CALL(OPTIONAL, timer_settime, -1),
    CALL(OPTIONAL, uname, 0),
    USE(CALL_TO_MANAGE_LIMITS, prlimit64, -1, RLIMIT_AS),
    USE(CALL_TO_PATCH_CODE, mprotect, 0, 0, PROT_READ | PROT_WRITE | PROT_EXEC),
    USE(CALL_TO_PATCH_CODE, mprotect, 0, 0, PROT_READ | PROT_EXEC),
    USE(CALL_TO_TEST_MEMORY, futex, 0, FUTEX_CMP_REQUEUE_PRIVATE),
    USE(CALL_TO_PATCH_CODE, futex, 0, FUTEX_WAKE_OP_PRIVATE),
};

enum { TRIAL_COUNT = sizeof TRIALS / sizeof *TRIALS };

/* It reads /proc, since PR_GET_SECCOMP may itself be fatal. */
static bool is_unfiltered(void)
{
    static const char LINE[] = "\nSeccomp:\t0";
    const long fd = KERNEL(openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
    char text[512] = "";
    size_t matched = 0;

    if (fd < 0)
        return false;
    for (long size; LINE[matched] && (size = KERNEL(read, fd, text, sizeof text)) > 0;)
        for (long i = 0; i < size && LINE[matched]; i++)
            matched = text[i] == LINE[matched] ? matched + 1 : text[i] == '\n';
    KERNEL(close, fd);
    return !LINE[matched];
}

/* After unshare(CLONE_NEWPID) the first child is the namespace's init, and no other can follow its
 * exit. The link to the namespace leads nowhere until then. */
static bool next_child_is_init(void)
{
    const long own = KERNEL(openat, AT_FDCWD, "/proc/self/ns/pid", O_PATH | O_CLOEXEC);
    const long next =
        KERNEL(openat, AT_FDCWD, "/proc/self/ns/pid_for_children", O_PATH | O_CLOEXEC);

    if (own >= 0)
        KERNEL(close, own);
    if (next >= 0)
        KERNEL(close, next);
    return own >= 0 && next == -ENOENT;
}

static _Noreturn void try_calls(volatile size_t *current)
{
    for (*current = 0; *current < TRIAL_COUNT; ++*current) {
        const struct trial *trial = &TRIALS[*current];
        if (!call_is_fatal(trial->use))
            kernel_trap(trial->number, trial->arguments[0], trial->arguments[1],
                        trial->arguments[2], trial->arguments[3], 0, 0);
    }
    for (;;)
        KERNEL_REGARDLESS(exit_group, 0);
}

/* Returns whether it found one more. With no exit signal, the child is ours alone to reap. */
static bool find_fatal_call(volatile size_t *current)
{
    *current = TRIAL_COUNT;
    const long child = KERNEL(clone, 0);
    int status = 0;

    if (child == 0)
        try_calls(current);
    if (child < 0 || KERNEL(wait4, child, &status, __WALL) < 0 || !WIFSIGNALED(status) ||
        WTERMSIG(status) != SIGSYS || *current == TRIAL_COUNT)
        return false;
    const long use = TRIALS[*current].use;
    fatal_calls.bits[use / 64] |= UINT64_C(1) << use % 64;
    return true;
}

void seccomp_probe(void)
{
    static bool has_probed;
    const uint64_t all_signals = UINT64_MAX;
    uint64_t mask = 0;

    if (has_probed)
        return;
    has_probed = true;
    if (is_unfiltered() || next_child_is_init())
        return;
    size_t *current = kernel_address(KERNEL(mmap, NULL, sizeof *current, PROT_READ | PROT_WRITE,
                                            MAP_SHARED | MAP_ANONYMOUS, -1));
    if (!current)
        return;
    /* A filter that traps then kills the child too, rather than run the program's handler. */
    KERNEL(rt_sigprocmask, SIG_SETMASK, &all_signals, &mask, sizeof mask);
    while (find_fatal_call(current))
        continue;
    KERNEL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    KERNEL(munmap, current, sizeof *current);
}

static bool is_first_of_its_use(const struct trial *trial)
{
    const struct trial *first = TRIALS;

    while (first->use != trial->use)
        first++;
    return first == trial;
}

bool seccomp_list_fatal(enum call_role role, struct line *names)
{
    bool found = false;

    for (const struct trial *trial = TRIALS; trial < TRIALS + TRIAL_COUNT; trial++) {
        if (trial->role > role || !call_is_fatal(trial->use) || !is_first_of_its_use(trial))
            continue;
        line_add(names, found ? ", " : "");
        line_add(names, trial->name);
        found = true;
    }
    return found;
}

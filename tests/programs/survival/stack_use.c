/* Prints how many bytes of stack each family of hooks takes, with the real functions behind them.
 * Each runs on a new thread, whose stack is filled with a pattern first. */
#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "every_hook.h"

enum { STACK_BYTES = 256 << 10, MEASURED_BYTES = 64 << 10, PATTERN = 0xa5, MANY = 20000 };

static char *volatile start;
static volatile long *child_bytes; /* shared with forked children */

static UNTRACED OUT_OF_LINE long bytes_used(void)
{
    const volatile char *lowest = start - MEASURED_BYTES;

    while (*lowest == (char)PATTERN)
        lowest++;
    return start - lowest;
}

/* These fill several sub-buffers, and call the hooks often enough to be muted and patched. */
USE(many_calls)
{
    for (int i = 0; i < 20 * MANY; i++)
        instrumented();
}

USE(many_blocks)
{
    for (int i = 0; i < MANY; i++)
        use_malloc();
}

USE(many_annotations)
{
    for (int i = 0; i < MANY / 20; i++)
        use_annotation();
}

USE(many_waits)
{
    for (int i = 0; i < MANY / 4; i++)
        use_barrier();
}

USE(many_jumps)
{
    for (int i = 0; i < MANY / 4; i++)
        use_fiber(), use_jump();
}

USE(syslog)
{
    syslog(LOG_DEBUG, "%s %d", "message", 1);
}

static UNTRACED void *nothing(void *unused)
{
    return unused;
}

USE(thread)
{
    pthread_t thread;

    EXPECT(pthread_create(&thread, NULL, nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static UNTRACED void reap(pid_t child)
{
    int status;

    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

USE(fork)
{
    const pid_t child = fork();

    if (child == 0) {
        instrumented();
        *child_bytes = bytes_used();
        _exit(0);
    }
    reap(child);
}

/* The child runs on this stack, so its exit is measured too. */
USE(vfork)
{
    const pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): it is a hook

    if (child == 0)
        _exit(0);
    reap(child);
}

USE(spawn)
{
    static char *const arguments[] = {"true", NULL};
    pid_t child;

    EXPECT(posix_spawn(&child, "/bin/true", NULL, NULL, arguments, environ) == 0);
    reap(child);
}

/* The hook has to copy this environment, to put its own variable back. */
USE(exec_with_environment)
{
    static char *const arguments[] = {"missing", NULL};
    static char *environment[1000];

    for (int i = 0; i < 999; i++)
        environment[i] = "LD_PRELOAD=libfxtprof.so";
    EXPECT(execve("/missing", arguments, environment) < 0 && errno == ENOENT);
}

USE(library)
{
    void *library = dlopen("libresolv.so.2", RTLD_NOW);

    EXPECT(library && dlclose(library) == 0);
}

USE(mlockall)
{
    mlockall(MCL_CURRENT | MCL_ONFAULT);
    munlockall();
}

static UNTRACED void *measure(void *use)
{
    volatile char *here = __builtin_frame_address(0);

    /* The pattern starts a little lower, under this function's own variables. */
    start = (char *)here;
    for (int i = 64; i <= MEASURED_BYTES; i++)
        here[-i] = (char)PATTERN;
    ((void (*)(void))use)();
    return (void *)bytes_used();
}

static UNTRACED void report(const char *name, void (*use)(void))
{
    pthread_attr_t attributes;
    pthread_t thread;
    void *bytes;

    *child_bytes = 0;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    EXPECT(pthread_create(&thread, &attributes, measure, (void *)use) == 0);
    EXPECT(pthread_join(thread, &bytes) == 0);
    dprintf(STDOUT_FILENO, "%s %ld\n", name,
            *child_bytes > (long)bytes ? *child_bytes : (long)bytes);
}

UNTRACED int main(void)
{
    child_bytes =
        mmap(NULL, sizeof *child_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
#define REPORT(use) report(#use, use_##use);
    /* clang-format off */
    EVERY_USE(REPORT)
    REPORT(many_calls) REPORT(many_blocks) REPORT(many_annotations) REPORT(many_waits)
    REPORT(many_jumps) REPORT(syslog) REPORT(thread) REPORT(fork) REPORT(vfork) REPORT(spawn)
    REPORT(exec_with_environment) REPORT(library) REPORT(mlockall)
    return 0;
    /* clang-format on */
}

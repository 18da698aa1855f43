/* Makes 5000 calls, then dies two calls deep in the way that its argument names. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "../expect.h"

static volatile int sink;

static void work(void)
{
    sink++;
}

/* NOLINTNEXTLINE(misc-no-recursion): it is meant to overflow the stack */
static UNTRACED int overflow(const volatile char *outer)
{
    volatile char frame[4096];

    frame[0] = outer[0];
    return sink >= 0 ? overflow(frame) + frame[0] : 0;
}

static void last_words(void)
{
    dprintf(STDOUT_FILENO, "last words\n");
}

static void die(const char *how)
{
    static int *volatile nowhere;

    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "segfault") == 0)
        *nowhere = 1; /* NOLINT(clang-analyzer-core.NullDereference): that is the point */
    if (strcmp(how, "overflow") == 0)
        overflow("");
    if (strcmp(how, "terminate") == 0)
        raise(SIGTERM);
    if (strcmp(how, "interrupt") == 0)
        kill(0, SIGINT);
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(how, "_exit") == 0)
        _exit(5);
    if (strcmp(how, "exit_group") == 0)
        syscall(SYS_exit_group, 5);
    at_quick_exit(last_words);
    quick_exit(5);
}

int main(int argc, char **argv)
{
    struct sigaction action;

    EXPECT(argc == 2 && setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    for (int number = 1; number <= SIGSYS; number++)
        EXPECT(sigaction(number, NULL, &action) == 0 &&
               (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN));
    for (int i = 0; i < 5000; i++)
        KEEPING_ERRNO(work());
    die(argv[1]);
}

/* Allocates from frames of every shape that an unwinder has to get through. Two libraries built
 * from this with different PADDING have the same code at the same addresses, but other frames. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef PADDING
#define PADDING 200
#endif

#define SEPARATE __attribute__((noinline))

static void *volatile kept;
static volatile size_t some = 100;

static SEPARATE void allocate(size_t size)
{
    kept = malloc(size); // NOLINT(bugprone-signal-handler): the signal is raised at a safe place
}

static inline __attribute__((always_inline)) void inlined(void)
{
    kept = malloc(1);
}

static SEPARATE void padded(void)
{
    char padding[PADDING];

    kept = padding;
    inlined();
}

static SEPARATE void variable_size(void)
{
    kept = alloca(some);
    allocate(2);
    kept = NULL;
}

static SEPARATE void realigned(void)
{
    _Alignas(128) char aligned[128];

    kept = aligned;
    kept = alloca(some);
    allocate(3);
    kept = NULL;
}

static SEPARATE void on_signal(int number)
{
    (void)number;
    allocate(4);
    kept = NULL;
}

static SEPARATE void signalled(void)
{
    signal(SIGUSR1, on_signal);
    kill(getpid(), SIGUSR1); /* unlike raise, it has no frame of its own */
    signal(SIGUSR1, SIG_DFL);
    kept = NULL;
}

static SEPARATE void descend(int depth) // NOLINT(misc-no-recursion): a deep stack is the point
{
    if (depth > 0)
        descend(depth - 1);
    else
        allocate(5);
    kept = NULL;
}

int main(void)
{
    padded();
    variable_size();
    realigned();
    signalled();
    descend(2000);
    return 0;
}

/* Calls that are slow on demand. usage: slow_calls CASE
 * Each case prints the times between which its slow call began. */
#include <fxtprof.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static jmp_buf landing;

static __attribute__((no_instrument_function)) long long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void step(void)
{
    __asm__ volatile("");
}

/* Enough calls to wrap a small ring many times. */
static void work(long long before, int milliseconds)
{
    const long long began = now();

    for (int i = 0; milliseconds > 0 && (i < 50000 || now() - began < milliseconds * 1000000LL);
         i++)
        step();
    if (milliseconds > 0)
        printf("%lld %lld\n", before, began);
}

static void handle_get(long long before, int milliseconds)
{
    work(before, milliseconds);
}

static void handle_abort(long long before)
{
    work(before, 60);
    longjmp(landing, 1);
}

static void query(long long before)
{
    FXTPROF_DURATION("db", "select", FXTPROF_INT32("rows", 3));
    work(before, 60);
}

static void dispatch(const char *which)
{
    for (int i = 0; i < 100; i++)
        handle_get(0, 0);
    if (strcmp(which, "duration") == 0)
        query(now());
    else if (strcmp(which, "jump") == 0 && setjmp(landing) == 0)
        handle_abort(now());
    else if (strcmp(which, "call") == 0)
        handle_get(now(), 60);
    for (int i = 0; strcmp(which, "often") == 0 && i < 4; i++)
        handle_get(now(), 60);
    for (int i = 0; i < 50000; i++)
        step();
}

int main(int argc, char **argv)
{
    dispatch(argc > 1 ? argv[1] : "");
    return 0;
}

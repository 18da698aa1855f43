/* A program on which each setting has an effect that can be seen.
 * usage: subject CALLS_OF_LEAF [CALLS_OF_SLOW]
 * It prints the monotonic time before and after its work. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static void *volatile block;

static NOINLINE void leaf(void)
{
    for (volatile int i = 0; i < 50; i++)
        continue;
}

static NOINLINE void inner(long calls)
{
    while (calls-- > 0)
        leaf();
}

static NOINLINE void outer(long calls)
{
    inner(calls);
    block = malloc(1000);
}

static NOINLINE void slow(void)
{
    usleep(30000);
}

__attribute__((no_instrument_function)) static void print_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("%lld\n", now.tv_sec * 1000000000LL + now.tv_nsec);
}

int main(int argc, char **argv)
{
    print_time();
    outer(strtol(argv[1], NULL, 10));
    for (long calls = argc > 2 ? strtol(argv[2], NULL, 10) : 0; calls > 0; calls--)
        slow();
    print_time();
    return 0;
}

/* Two of many requests are slow: they compute, and then sleep.
 * usage: slow_request [CALLS]   so many calls follow the sleep, to wrap a small ring */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))

static long calls;

TRACED static void parse(void)
{
    __asm__ volatile("");
}

TRACED static void compute(void)
{
    for (const clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

TRACED static void fetch(void)
{
    usleep(200000);
}

TRACED static void handle(int request)
{
    parse();
    if (request % 50 != 49)
        return;
    compute();
    fetch();
    for (long i = 0; i < calls; i++)
        parse();
}

int main(int argc, char **argv)
{
    calls = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    usleep(200000); /* until sampling has started */
    for (int request = 0; request < 100; request++)
        handle(request);
}

/* Leaks 1,000,000 bytes before its peak of 50 MiB more, and then LATE times 100 bytes.
 * usage: leaks LATE */
#include <stdlib.h>

static void *volatile kept;

__attribute__((noinline)) static void leak_early(void)
{
    for (int i = 0; i < 100; i++)
        kept = malloc(10000);
}

__attribute__((noinline)) static void hold_briefly(void)
{
    kept = malloc(50 << 20);
    free(kept);
}

__attribute__((noinline)) static void leak_late(void)
{
    kept = malloc(100);
}

int main(int argc, char **argv)
{
    leak_early();
    hold_briefly();
    for (int i = argc > 1 ? atoi(argv[1]) : 0; i > 0; i--)
        leak_late();
    return 0;
}

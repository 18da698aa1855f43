/* Work in known shares, cut up so that the hooks mislead. All three functions do the same kind of
 * step: large() 60% of them in a few calls, medium() 30% in more, and tiny() 10%, two steps a call.
 * usage: shares [THOUSANDS OF CALLS TO tiny] */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { TINY_CALLS = 1000, TINY_STEPS = 2, ROUND_TENTH = TINY_CALLS * TINY_STEPS };

static uint64_t state = 1;

/* A macro, as even an inlined function would get hooks. Each step needs the one before. */
#define STEPS(count)                                                                               \
    for (int step = 0; step < (count); step++) {                                                   \
        state = state * 6364136223846793005U + 1;                                                  \
        __asm__ volatile("" : "+r"(state));                                                        \
    }

__attribute__((noinline)) static void large(void)
{
    STEPS(6 * ROUND_TENTH);
}

__attribute__((noinline)) static void medium(void)
{
    STEPS(ROUND_TENTH);
}

__attribute__((noinline)) static void tiny(void)
{
    STEPS(TINY_STEPS);
}

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? atol(argv[1]) : 2000;
    for (long round = 0; round < rounds; round++) {
        large();
        for (int i = 0; i < 3; i++)
            medium();
        for (int i = 0; i < TINY_CALLS; i++)
            tiny();
    }
    printf("state %llx\n", (unsigned long long)state);
    return 0;
}

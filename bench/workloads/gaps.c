/* Reads the clock for a second, and prints the microseconds that were taken from it in between.
 * That shows the cost of interrupts even where the machine's speed varies by far more. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum {
    NS_PER_SECOND = 1000000000,
    NS_PER_US = 1000,
    SHORTEST_GAP_NS = 500,
    /* Nearly all that a sample copies, so that each costs as much as one can. */
    STACK_BYTES = 30 << 10,
};

static int64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int main(void)
{
    volatile char stack[STACK_BYTES];
    int64_t lost_ns = 0;

    for (size_t i = 0; i < sizeof stack; i++)
        stack[i] = 0;
    const int64_t start = now_ns();
    for (int64_t before = start, now; before - start < NS_PER_SECOND; before = now) {
        now = now_ns();
        if (now - before >= SHORTEST_GAP_NS)
            lost_ns += now - before;
    }
    printf("%lld\n", (long long)(lost_ns / NS_PER_US));
    return 0;
}

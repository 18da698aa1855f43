/* Moves from core to core inside its calls. It leaves, in the file "times", what CLOCK_MONOTONIC
 * read before, during and after its one call of `timed`. */
#include <sched.h>
#include <time.h>

#include "../expect.h"

enum { MOVES = 20, CALLS = 100 };

static UNTRACED long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static OUT_OF_LINE void leaf(void)
{
    __asm__ volatile("");
}

static void move(const cpu_set_t *allowed)
{
    static size_t core;
    cpu_set_t next;

    do
        core = (core + 1) % CPU_SETSIZE;
    while (!CPU_ISSET(core, allowed));
    CPU_ZERO(&next);
    CPU_SET(core, &next);
    EXPECT(sched_setaffinity(0, sizeof next, &next) == 0);
    for (int i = 0; i < CALLS; i++)
        KEEPING_ERRNO(leaf());
}

static OUT_OF_LINE long timed(void)
{
    return now();
}

int main(void)
{
    cpu_set_t allowed;

    EXPECT(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    for (int i = 0; i < MOVES; i++)
        move(&allowed);
    const long before = now(), during = timed(), after = now();
    FILE *file = fopen("times", "w");
    EXPECT(file && fprintf(file, "%ld %ld %ld\n", before, during, after) > 0 && fclose(file) == 0);
    return 0;
}

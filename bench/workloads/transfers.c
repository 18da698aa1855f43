/* The cost of the hooks of I/O: N reads and N writes of one byte, which the kernel answers at once,
 * from a stack of DEPTH frames. It prints the nanoseconds of a call in its fastest batch, which
 * other work on the machine disturbs least. usage: transfers N DEPTH */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { BATCH = 50000 };

static int source, sink;

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

__attribute__((noinline)) static double run_batch(int depth)
{
    char byte;

    if (depth > 1) {
        const double ns = run_batch(depth - 1);
        __asm__ volatile("");
        return ns;
    }
    const double began = now();
    for (int i = 0; i < BATCH; i++)
        if (read(source, &byte, 1) != 1 || write(sink, &byte, 1) != 1)
            exit(1);
    return (now() - began) / (2 * BATCH);
}

int main(int argc, char **argv)
{
    double fastest = 1e9;

    if (argc != 3)
        return 2;
    source = open("/dev/zero", O_RDONLY);
    sink = open("/dev/null", O_WRONLY);
    for (long done = 0; done < atol(argv[1]); done += BATCH) {
        const double ns = run_batch(atoi(argv[2]));
        fastest = ns < fastest ? ns : fastest;
    }
    printf("%.1f\n", fastest);
    return 0;
}

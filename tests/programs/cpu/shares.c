/* Spends known shares of its CPU time in functions, in the way that its argument names. Each
 * function runs until its thread's clock has advanced enough, so other work on the machine changes
 * nothing.
 *
 *     shares flat|threads|children|signal|deep|generated [MILLISECONDS] */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "../expect_exit.h"
#include "cpu_time.h"

enum { ROUNDS = 4, DEEP_FRAMES = 400 };

static long percent_ns;
static volatile long sink;

#define SPIN(nanoseconds)                                                                          \
    FOR_CPU_TIME (nanoseconds)                                                                     \
        for (int i = 0; i < 100000; i++)                                                           \
    __asm__ volatile("")

static OUT_OF_LINE void half(void)
{
    SPIN(50 * percent_ns / ROUNDS);
}

static OUT_OF_LINE void third(void)
{
    SPIN(30 * percent_ns / ROUNDS);
}

static inline __attribute__((always_inline)) void inlined_fifth(void)
{
    SPIN(20 * percent_ns / ROUNDS);
}

static OUT_OF_LINE void fifth(void)
{
    inlined_fifth();
}

static void *repeat(void *function)
{
    for (int round = 0; round < ROUNDS; round++)
        ((void (*)(void))function)();
    return NULL;
}

static OUT_OF_LINE void flat(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        half();
        usleep(1000);
        third();
        fifth();
    }
}

static OUT_OF_LINE void threads(void)
{
    pthread_t first, second;

    EXPECT(pthread_create(&first, NULL, repeat, half) == 0);
    EXPECT(pthread_create(&second, NULL, repeat, third) == 0);
    repeat(fifth);
    EXPECT(pthread_join(first, NULL) == 0 && pthread_join(second, NULL) == 0);
}

/* One child is a copy, and one is a new program. */
static OUT_OF_LINE void children(char **argv)
{
    const pid_t copy = fork();

    if (copy == 0)
        _exit(repeat(half) != NULL);
    const pid_t program = fork();
    if (program == 0)
        _exit(execl(argv[0], argv[0], "third", argv[2], NULL));
    repeat(fifth);
    expect_exit(copy, 0);
    expect_exit(program, 0);
}

static void on_signal(int number)
{
    flat();
    sink = number;
}

static OUT_OF_LINE void interrupted(void)
{
    signal(SIGUSR1, on_signal);
    sink = raise(SIGUSR1);
}

static OUT_OF_LINE void deep(int depth) // NOLINT(misc-no-recursion): a deep stack is the test
{
    volatile unsigned char frame[256];

    frame[0] = 0;
    if (depth > 0)
        deep(depth - 1);
    else
        flat();
    sink = frame[0];
}

/* Code that counts its argument down, with a frame pointer. */
#if defined(__x86_64__)
static const uint8_t COUNT_DOWN[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xcf, 0x75, 0xfc, 0x5d, 0xc3};
#else
static const uint32_t COUNT_DOWN[] = {0xa9bf7bfd, 0x910003fd, 0x71000400,
                                      0x54ffffe1, 0xa8c17bfd, 0xd65f03c0};
#endif

/* The same address has two names in turn. */
static OUT_OF_LINE void generated(void)
{
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[64];

    memcpy(code, COUNT_DOWN, sizeof COUNT_DOWN);
    __builtin___clear_cache(code, code + sizeof COUNT_DOWN);
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    puts(path);
    for (int turn = 0; turn < 2; turn++) {
        fprintf(map, "%lx %zx %s\r\n", (uintptr_t)code, sizeof COUNT_DOWN,
                turn ? "LazyCompile:*second app.js:2" : "first");
        fflush(map);
        FOR_CPU_TIME (50 * percent_ns)
            ((void (*)(int))code)(100000);
    }
    fclose(map);
}

int main(int argc, char **argv)
{
    EXPECT(argc >= 2);
    percent_ns = (argc > 2 ? atol(argv[2]) : 600) * 10000;
    /* Sampling starts a moment after the program. */
    if (strcmp(argv[1], "third") != 0)
        usleep(150000);
    if (strcmp(argv[1], "flat") == 0)
        flat();
    else if (strcmp(argv[1], "threads") == 0)
        threads();
    else if (strcmp(argv[1], "children") == 0)
        children(argv);
    else if (strcmp(argv[1], "third") == 0)
        repeat(third);
    else if (strcmp(argv[1], "signal") == 0)
        interrupted();
    else if (strcmp(argv[1], "deep") == 0)
        deep(DEEP_FRAMES);
    else
        generated();
    return (int)sink & 0;
}

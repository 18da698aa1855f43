/* Threads, a signal handler and forked children run hot functions of several shapes, and check
 * their results, until those functions have been muted and have their own code back.
 *
 *     unpatching threads|forks|deleted|writable|sealed */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "../expect_exit.h"

enum { THREADS = 3, SYS_MSEAL = 462, ROUNDS_UNDER_OBSTACLE = 300 };

#define HOT __attribute__((noinline, used)) static

static volatile unsigned one = 1;

HOT unsigned hot_leaf(unsigned value)
{
    return value * 3;
}

HOT unsigned hot_tail_call(unsigned value)
{
    return value & 1 ? hot_leaf(value) : value;
}

HOT unsigned hot_first_call(unsigned value)
{
    return hot_tail_call(value) + 1;
}

HOT unsigned hot_loop(unsigned value)
{
    while (value % 4)
        value += one;
    return value;
}

HOT unsigned hot_switch(unsigned value)
{
    switch (value % 6) {
    case 0:
        return one;
    case 1:
        return one + 7;
    case 2:
        return one * 9;
    case 3:
        return one << 4;
    case 4:
        return one ^ 24;
    default:
        return 0;
    }
}

static void *volatile const HOT_FUNCTIONS[] = {hot_leaf, hot_tail_call, hot_first_call, hot_loop,
                                               hot_switch};
static uint64_t own_code[sizeof HOT_FUNCTIONS / sizeof *HOT_FUNCTIONS];
static atomic_bool is_done;

/* This runs before any constructor, and so before patching. */
static void note_code(void)
{
    for (size_t i = 0; i < sizeof own_code / sizeof *own_code; i++)
        memcpy(&own_code[i], HOT_FUNCTIONS[i], sizeof *own_code);
}
__attribute__((used, section(".preinit_array"))) static void (*const NOTE_CODE)(void) = note_code;

static int count_patched(void)
{
    int count = 0;

    for (size_t i = 0; i < sizeof own_code / sizeof *own_code; i++)
        count += memcmp(&own_code[i], HOT_FUNCTIONS[i], sizeof *own_code) != 0;
    return count;
}

static OUT_OF_LINE void run_round(unsigned calls)
{
    static const unsigned CASES[] = {1, 8, 9, 16, 25, 0};

    for (unsigned i = 0; i < calls; i++) {
        EXPECT(hot_first_call(i) == (i & 1 ? i * 3 : i) + 1);
        EXPECT(hot_loop(i) == (i + 3) / 4 * 4);
        EXPECT(hot_switch(i) == CASES[i % 6]);
    }
}

static void *keep_running(void *unused)
{
    while (!is_done)
        KEEPING_ERRNO(run_round(5000));
    return unused;
}

static void on_alarm(int number)
{
    run_round((unsigned)number);
}

static void run_until_unpatched(void)
{
    while (count_patched() > 0)
        run_round(5000);
}

static void with_threads(bool forks)
{
    const struct itimerval often = {{0, 200}, {0, 200}};
    pthread_t threads[THREADS];

    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &often, NULL);
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, keep_running, NULL) == 0);
    for (int i = 0; i < 3 * forks; i++) {
        const pid_t child = fork();
        if (child == 0) {
            run_until_unpatched();
            _exit(0);
        }
        expect_exit(child, 0);
    }
    run_until_unpatched();
    is_done = true;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void print_mapping_of(uintptr_t address)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096], *rest;

    while (fgets(line, sizeof line, maps))
        if (strtoul(line, &rest, 16) <= address && address < strtoul(rest + 1, &rest, 16))
            printf("%.4s %s", rest + 1, strchr(rest, '/') ? strrchr(rest, '/') + 1 : "anonymous\n");
    fclose(maps);
}

int main(int argc, char **argv)
{
    const uintptr_t size = (uintptr_t)getpagesize(), page = (uintptr_t)hot_leaf & -size;

    EXPECT(argc == 2);
    printf("%d patched, ", count_patched());
    fflush(stdout);
    if (strcmp(argv[1], "deleted") == 0)
        EXPECT(unlink(argv[0]) == 0);
    if (strcmp(argv[1], "writable") == 0) {
        EXPECT(mprotect((void *)page, size, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    } else if (strcmp(argv[1], "sealed") == 0) {
        if (syscall(SYS_MSEAL, page, size, 0) != 0)
            return 77;
    } else {
        with_threads(strcmp(argv[1], "forks") == 0);
    }
    for (int i = 0; i < ROUNDS_UNDER_OBSTACLE; i++)
        run_round(5000);
    printf("then %d in ", count_patched());
    print_mapping_of((uintptr_t)hot_leaf);
    return 0;
}

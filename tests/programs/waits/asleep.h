/* Starts a thread and returns once it is blocked, however loaded the machine is. */
#ifndef TESTS_PROGRAMS_WAITS_ASLEEP_H
#define TESTS_PROGRAMS_WAITS_ASLEEP_H

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct sleeper {
    pthread_t thread;
    void (*routine)(void);
    _Atomic pid_t tid;
    _Atomic int is_done;
};

static inline __attribute__((no_instrument_function)) void *run_sleeper(void *argument)
{
    struct sleeper *sleeper = argument;

    sleeper->tid = gettid();
    sleeper->routine();
    sleeper->is_done = 1;
    return NULL;
}

static inline __attribute__((no_instrument_function)) void start_thread(struct sleeper *sleeper,
                                                                        void (*routine)(void))
{
    *sleeper = (struct sleeper){.routine = routine};
    if (pthread_create(&sleeper->thread, NULL, run_sleeper, sleeper) != 0)
        abort();
    while (!sleeper->tid)
        sched_yield();
}

/* Under qemu, /proc has the numbers of the x86-64 machine's own calls. */
static inline __attribute__((no_instrument_function)) long real_number(long ours, long on_x86)
{
    return getenv("EMULATED") ? on_x86 : ours;
}

/* True also if it has ended. A wait for the manager does not count: that is the one shared futex
 * with a deadline. Nor does one for an emulator's lock, which is out of the program's reach. */
static inline __attribute__((no_instrument_function)) int is_blocked(pid_t tid)
{
    char path[64];
    long number = -1;
    unsigned long word = 0, operation = 0, deadline = 0;

    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", tid);
    FILE *file = fopen(path, "r");
    if (!file)
        return 1;
    const int fields = fscanf(file, "%ld %lx %lx %*x %lx", &number, &word, &operation, &deadline);
    fclose(file);
    if (fields != 4 || number != real_number(SYS_futex, 202))
        return fields == 4 && number == real_number(SYS_read, 0);
    return !(operation == FUTEX_WAIT_BITSET && deadline) &&
           (access((const char *)word, F_OK) == 0 || errno != EFAULT);
}

static inline void start_sleeper(struct sleeper *sleeper, void (*routine)(void))
{
    start_thread(sleeper, routine);
    while (!is_blocked(sleeper->tid))
        usleep(100);
}

/* For a thread that never blocks: returns once it has used some processor time. */
static inline void start_spinner(struct sleeper *sleeper, void (*routine)(void))
{
    struct timespec used = {0};
    clockid_t clock;

    start_thread(sleeper, routine);
    pthread_getcpuclockid(sleeper->thread, &clock);
    while (clock_gettime(clock, &used) == 0 && used.tv_sec == 0 && used.tv_nsec < 20000000)
        usleep(1000);
}

static inline void *join_sleeper(struct sleeper *sleeper)
{
    void *result;

    pthread_join(sleeper->thread, &result);
    return result;
}

#endif

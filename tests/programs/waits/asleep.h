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

#include "blocked.h"

struct sleeper {
    pthread_t thread;
    void (*routine)(void);
    _Atomic pid_t tid;
    _Atomic int is_done;
};

static inline __attribute__((no_instrument_function)) void *run_sleeper(void *argument)
{
    struct sleeper *sleeper = argument;

    sleeper->tid = (pid_t)syscall(SYS_gettid);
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

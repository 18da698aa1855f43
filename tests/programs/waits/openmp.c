/* Waits in OpenMP. The lines that it prints name the object. */
#include <omp.h>
#include <unistd.h>

#include "known_wait.h"

enum { THREADS = 4, STEP_MICROSECONDS = 50000 };

static omp_lock_t journal;

static long now(void)
{
    return nanoseconds_on(CLOCK_MONOTONIC);
}

static void hold(const char *name, long since)
{
    printf("%s %ld\n", name, now() - since);
    usleep(STEP_MICROSECONDS);
}

static OUT_OF_LINE void queue_up(void)
{
#pragma omp parallel num_threads(THREADS)
    {
        long since = now();
#pragma omp critical
        hold("critical$", since);
#pragma omp barrier
        since = now();
#pragma omp critical(ledger)
        hold("ledger", since);
#pragma omp barrier
        since = now();
        omp_set_lock(&journal);
        hold("journal", since);
        omp_unset_lock(&journal);
    }
}

/* What the workers wait after the region is not the barrier's. */
static OUT_OF_LINE void unbalanced(void)
{
    long arrivals[THREADS];

#pragma omp parallel num_threads(THREADS)
    {
        usleep((useconds_t)omp_get_thread_num() * STEP_MICROSECONDS);
        arrivals[omp_get_thread_num()] = now();
    }
    for (int i = 0; i < THREADS; i++)
        printf("barrier.in.unbalanced %ld\n", now() - arrivals[i]);
    KNOWN_WAIT_AS("parallel.region", usleep(HOLD_MICROSECONDS));
}

/* One thread runs the task at the barrier, and only the other waits for it. */
static OUT_OF_LINE void with_task(void)
{
#pragma omp parallel num_threads(2)
#pragma omp master
#pragma omp task
    KNOWN_WAIT_AS("barrier.in.with_task", usleep(2 * HOLD_MICROSECONDS));
}

/* Each form of region and task gets its arguments through the hooks. */
static OUT_OF_LINE void compute(void)
{
    long sum = 0;

#pragma omp parallel for schedule(dynamic, 3) num_threads(2)
    for (int i = 1; i <= 100; i++)
        __atomic_fetch_add(&sum, i, __ATOMIC_RELAXED);
#pragma omp parallel sections num_threads(2)
    {
#pragma omp section
        __atomic_fetch_add(&sum, 1, __ATOMIC_RELAXED);
#pragma omp section
#pragma omp parallel num_threads(2)
#pragma omp single
        __atomic_fetch_add(&sum, 2, __ATOMIC_RELAXED);
    }
#pragma omp parallel reduction(task, + : sum) num_threads(2)
#pragma omp single
#pragma omp taskloop in_reduction(+ : sum) grainsize(10)
    for (int i = 1; i <= 100; i++)
        sum += i;
    EXPECT(sum == 2 * 5050 + 3);
}

int main(void)
{
    omp_init_lock(&journal);
    queue_up();
    unbalanced();
    with_task();
    compute();
    return 0;
}

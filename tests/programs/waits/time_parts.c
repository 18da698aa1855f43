/* Functions that each spend 100 ms in a different way.
 * usage: time_parts
 *        time_parts ROUNDS   two threads take turns, with a few calls between switches */
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))
#define UNTRACED __attribute__((no_instrument_function))

enum { SPAN_US = 100000, SCHEDULING_STARTS_US = 300000, WORK_US = 3 };

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_over;
static atomic_int turn;
static int pipe_ends[2], rounds;

UNTRACED static long now_us(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

UNTRACED static void spin(clockid_t clock, long us)
{
    for (const long end = now_us(clock) + us; now_us(clock) < end;)
        for (volatile int i = 0; i < us / 10; i++)
            continue;
}

TRACED static void computes(void)
{
    spin(CLOCK_THREAD_CPUTIME_ID, SPAN_US);
}

TRACED static void sleeps(void)
{
    usleep(SPAN_US);
}

TRACED static void sleeps_unhooked(void)
{
    syscall(SYS_futex, &turn, FUTEX_WAIT, 0, &(struct timespec){0, SPAN_US * 1000L});
}

TRACED static void *is_preempted(void *unused)
{
    setpriority(PRIO_PROCESS, (id_t)gettid(), 19);
    spin(CLOCK_MONOTONIC, SPAN_US);
    is_over = true;
    return unused;
}

TRACED static void preempts(void)
{
    while (!is_over)
        continue;
}

TRACED static void *locks(void *unused)
{
    turn++;
    pthread_mutex_lock(&ledger);
    pthread_mutex_unlock(&ledger);
    return unused;
}

TRACED static void *reads(void *unused)
{
    char byte;

    turn++;
    return read(pipe_ends[0], &byte, 1) == 1 ? unused : &turn;
}

TRACED static void works(void)
{
    spin(CLOCK_MONOTONIC, WORK_US);
}

TRACED static void passes_turn(int mine)
{
    turn = !mine;
    syscall(SYS_futex, &turn, FUTEX_WAKE, 1);
}

TRACED static void awaits_turn(int mine)
{
    while (turn != mine)
        syscall(SYS_futex, &turn, FUTEX_WAIT, !mine, NULL);
}

TRACED static void *take_turns(void *is_second)
{
    for (int i = 0; i < rounds; i++) {
        awaits_turn(is_second != NULL);
        works();
        passes_turn(is_second != NULL);
    }
    return NULL;
}

TRACED static void keep_others_waiting(void)
{
    pthread_t locker, reader;

    if (pipe(pipe_ends) != 0)
        abort();
    pthread_mutex_lock(&ledger);
    pthread_create(&locker, NULL, locks, NULL);
    pthread_create(&reader, NULL, reads, NULL);
    while (turn < 2)
        usleep(1000);
    usleep(SPAN_US);
    pthread_mutex_unlock(&ledger);
    if (write(pipe_ends[1], "", 1) != 1)
        abort();
    pthread_join(locker, NULL);
    pthread_join(reader, NULL);
}

int main(int argc, char **argv)
{
    pthread_t other;
    cpu_set_t cpus;

    usleep(SCHEDULING_STARTS_US);
    CPU_ZERO(&cpus);
    CPU_SET((size_t)sched_getcpu(), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    if (argc > 1) {
        /* In this class a thread that is woken does not preempt the one that woke it. */
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
        rounds = (int)strtol(argv[1], NULL, 10);
        pthread_create(&other, NULL, take_turns, &other);
        take_turns(NULL);
        return pthread_join(other, NULL);
    }
    computes();
    sleeps();
    sleeps_unhooked();
    keep_others_waiting();
    pthread_create(&other, NULL, is_preempted, NULL);
    preempts();
    return pthread_join(other, NULL);
}

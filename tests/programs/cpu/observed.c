/* A program to observe from the outside. It prints a line once each of its threads is in place.
 *
 *     observed mixed      one thread computes, and the others block in different ways
 *     observed idle N     N threads wait for ever
 *     observed deadlock
 *     observed secret     it is not dumpable
 *
 * Then it obeys its input: t starts a brief thread, c a child, m ends the main thread, e replaces
 * the program by cat, and any other byte or the end of the input makes it exit with status 7. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER,
                       index_lock = PTHREAD_MUTEX_INITIALIZER,
                       queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t queue_filled = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t in_place;
static volatile unsigned long sink;

static void take_place(const char *name)
{
    prctl(PR_SET_NAME, name);
    pthread_barrier_wait(&in_place);
}

KEPT static void *compute(void *name)
{
    take_place(name);
    while (sink != 1)
        sink += 2;
    return NULL;
}

/* Its array makes it need the frame pointer, and keeps the return addresses of earlier calls. */
KEPT static void update_table(size_t size)
{
    volatile char scratch[size];

    scratch[0] = 0;
    pthread_mutex_lock(&table_lock);
    sink += (unsigned long)scratch[0];
}

KEPT static int call_deeply(int depth)
{
    volatile char scratch[depth + 1];

    scratch[0] = 0;
    return (depth > 0 ? call_deeply(depth - 1) : 0) + scratch[0];
}

KEPT static void *want_table(void *name)
{
    take_place(name);
    update_table(4096 + (size_t)call_deeply(20));
    return NULL;
}

KEPT static void *await_work(void *name)
{
    take_place(name);
    pthread_mutex_lock(&queue_lock);
    while (sink != 1)
        pthread_cond_wait(&queue_filled, &queue_lock);
    return NULL;
}

KEPT static void short_nap(void)
{
    sink += (unsigned long)usleep(1000);
}

KEPT static void long_nap(void)
{
    sink += (unsigned long)usleep(7000);
}

KEPT static void *take_naps(void *name)
{
    take_place(name);
    while (sink != 1) {
        short_nap();
        long_nap();
    }
    return NULL;
}

KEPT static void *lock_backwards(void *name)
{
    pthread_mutex_lock(&index_lock);
    take_place(name);
    pthread_mutex_lock(&table_lock);
    return NULL;
}

static void *end_at_once(void *name)
{
    prctl(PR_SET_NAME, name);
    return NULL;
}

static pthread_t start(void *(*function)(void *), const char *name)
{
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    if (pthread_create(&thread, &small, function, (void *)name) != 0)
        abort();
    return thread;
}

KEPT static void run_child(void)
{
    if (fork() == 0) {
        execlp("sleep", "sleep", "0.3", NULL);
        abort();
    }
    wait(NULL);
}

KEPT static void obey_input(void)
{
    for (char order; read(0, &order, 1) == 1 && strchr("tcme", order);) {
        if (order == 't')
            pthread_join(start(end_at_once, "brief"), NULL);
        else if (order == 'm')
            pthread_exit(NULL);
        else if (order == 'e')
            execlp("cat", "cat", NULL);
        else
            run_child();
    }
}

int main(int argc, char **argv)
{
    const int is_mixed = strcmp(argv[1], "mixed") == 0,
              deadlocks = strcmp(argv[1], "deadlock") == 0;
    const int idle = argc > 2 ? atoi(argv[2]) : 0;

    prctl(PR_SET_DUMPABLE, strcmp(argv[1], "secret") != 0);
    pthread_mutex_lock(&table_lock);
    pthread_barrier_init(&in_place, NULL, (unsigned)(1 + 4 * is_mixed + deadlocks + idle));
    if (is_mixed) {
        start(compute, "computer");
        start(want_table, "locker");
        start(await_work, "worker");
        start(take_naps, "napper");
    }
    if (deadlocks)
        start(lock_backwards, "backwards");
    for (int i = 0; i < idle; i++)
        start(await_work, "idler");
    pthread_barrier_wait(&in_place);
    puts("ready");
    fflush(stdout);
    if (deadlocks)
        pthread_mutex_lock(&index_lock);
    obey_input();
    return 7;
}

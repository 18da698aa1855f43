/* Makes every kind of arrow: to a thread and back, to a child process, from an unlock and a post,
 * and annotated ones. It also has counters, asynchronous spans and a heap. */
#include <fxtprof.h>
#include <semaphore.h>
#include <sys/wait.h>

#include "../waits/asleep.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t semaphore;
static void *volatile block;

static void innocent(void) {}

static void post_job(void)
{
    FXTPROF_FLOW_BEGIN("app", "posted", 7);
}

static void take_job(void)
{
    innocent();
    FXTPROF_FLOW_STEP("app", "taken", 7);
    FXTPROF_FLOW_END("app", "done", 7, FXTPROF_INT32("status", 0));
}

static void work(void)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    take_job();
    FXTPROF_ASYNC_END("app", "request", 9);
}

static void wait_for_post(void)
{
    sem_wait(&semaphore);
}

int main(void)
{
    struct sleeper worker, waiter;

    sem_init(&semaphore, 0, 0);
    for (int round = 0; round < 3; round++) {
        FXTPROF_ASYNC_BEGIN("app", "request", 9);
        FXTPROF_COUNTER("app", "rounds", 0, FXTPROF_INT32("begun", round));
        block = malloc(1000);
        post_job();
        pthread_mutex_lock(&mutex);
        innocent();
        start_sleeper(&worker, work);
        start_sleeper(&waiter, wait_for_post);
        FXTPROF_INSTANT("app", "both wait");
        usleep(5000);
        pthread_mutex_unlock(&mutex);
        sem_post(&semaphore);
        join_sleeper(&worker);
        join_sleeper(&waiter);
    }
    if (fork() == 0)
        _exit(0);
    return wait(NULL) < 0;
}

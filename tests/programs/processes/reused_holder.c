/* The main thread waits for good on a mutex whose holder has the id of an earlier thread. It runs
 * only in a pid namespace of its own. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>

#include "../expect.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_held;

static void *run(void *holds)
{
    pthread_setname_np(pthread_self(), holds ? "holder" : "earlier");
    if (!holds)
        return NULL;
    pthread_mutex_lock(&mutex);
    sem_post(&is_held);
    usleep(300000);
    _exit(0);
}

static pthread_t start_as_1000(void *holds)
{
    const int fd = open("/proc/sys/kernel/ns_last_pid", O_WRONLY);
    pthread_t thread;

    while (access("/proc/self/task/1000", F_OK) == 0)
        usleep(100);
    EXPECT(write(fd, "999", 3) == 3 && close(fd) == 0);
    EXPECT(pthread_create(&thread, NULL, run, holds) == 0);
    return thread;
}

int main(void)
{
    sem_init(&is_held, 0, 0);
    /* The manager starts its workers at the first of these, and they too take ids. */
    for (int i = 0; i < 3; i++)
        pthread_join(start_as_1000(NULL), NULL);
    start_as_1000(&mutex);
    sem_wait(&is_held);
    return pthread_mutex_lock(&mutex);
}

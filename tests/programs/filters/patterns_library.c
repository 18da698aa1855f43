/* The library of patterns.cpp. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static void *volatile block;

void library_work(void);

void library_work(void)
{
    enum { WAIT_NS = 20000000, NS_PER_SECOND = 1000000000 };
    struct timespec deadline;

    block = malloc(100);
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + WAIT_NS) / NS_PER_SECOND;
    deadline.tv_nsec = (deadline.tv_nsec + WAIT_NS) % NS_PER_SECOND;
    pthread_mutex_lock(&mutex);
    pthread_cond_timedwait(&never, &mutex, &deadline);
    pthread_mutex_unlock(&mutex);
}

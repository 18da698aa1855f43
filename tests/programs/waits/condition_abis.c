/* A condition variable of the ABI that OLD_ABI chooses. The old one keeps a pointer in the object,
 * which its destroy frees, so a mixture of the two crashes or hangs. */
#include "asleep.h"

#if defined(OLD_ABI) && defined(__x86_64__)
#define OLD(name) __asm__(".symver pthread_cond_" #name ", pthread_cond_" #name "@GLIBC_2.2.5")
OLD(init);
OLD(destroy);
OLD(wait);
OLD(timedwait);
OLD(signal);
OLD(broadcast);
#endif

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition;

static void await(void)
{
    pthread_mutex_lock(&mutex);
    pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
}

static void timed_await(void)
{
    pthread_mutex_lock(&mutex);
    pthread_cond_timedwait(&condition, &mutex, &(struct timespec){.tv_sec = 1L << 33});
    pthread_mutex_unlock(&mutex);
}

int main(void)
{
    struct sleeper sleeper;
    pthread_condattr_t attributes;

    /* Only the new ABI accepts a clock. */
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    printf("%d\n", pthread_cond_init(&condition, &attributes));

    pthread_cond_init(&condition, NULL);
    start_sleeper(&sleeper, await);
    pthread_cond_signal(&condition);
    join_sleeper(&sleeper);
    start_sleeper(&sleeper, timed_await);
    pthread_cond_broadcast(&condition);
    join_sleeper(&sleeper);
    return pthread_cond_destroy(&condition);
}

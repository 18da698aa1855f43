/* Calls, a leak and contended locks: everything for which a trace needs names. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef WORKER
#define WORKER worker
#endif

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t *heap_lock;
static void *volatile leaked;

__attribute__((always_inline)) static inline void leak(void)
{
    leaked = malloc(12345);
}

__attribute__((noinline)) static void make_lock(void)
{
    heap_lock = calloc(1, sizeof *heap_lock);
}

static void *WORKER(void *lock)
{
    pthread_mutex_lock(lock);
    pthread_mutex_unlock(lock);
    return NULL;
}

static void contend(pthread_mutex_t *lock)
{
    pthread_t thread;
    pthread_mutex_lock(lock);
    pthread_create(&thread, NULL, WORKER, lock);
    while (__atomic_load_n(&lock->__data.__lock, __ATOMIC_RELAXED) < 2) /* until it is awaited */
        usleep(1000);
    usleep(5000);
    pthread_mutex_unlock(lock);
    pthread_join(thread, NULL);
}

int main(void)
{
    leak();
    make_lock();
    contend(&table_lock);
    contend(heap_lock);
    return 0;
}

/* Its constructor runs before the program's and before a preloaded library's. */
#include <pthread.h>
#include <stdlib.h>

int early_total;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *early_thread(void *block)
{
    pthread_mutex_lock(&lock);
    early_total++;
    pthread_mutex_unlock(&lock);
    free(block);
    return NULL;
}

static __attribute__((constructor)) void library_constructor(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, early_thread, malloc(100));
    pthread_join(thread, NULL);
}

static __attribute__((destructor)) void library_destructor(void)
{
    __asm__ volatile("");
}

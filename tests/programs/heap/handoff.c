/* Threads free each other's blocks as fast as they can, and leak none. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { THREADS = 4, BLOCKS = 300000 };

static void *_Atomic shared_block;

static __attribute__((noinline)) void *hand_off(void *unused)
{
    for (int i = 0; i < BLOCKS; i++)
        free(atomic_exchange(&shared_block, malloc(40)));
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, hand_off, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    free(shared_block);
    return 0;
}

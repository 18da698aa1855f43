/* Threads that pass a turn around a ring on the heap. Prints the number of their waits.
 * usage: contended PASSES */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 3 };

struct ring {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    long turn, passes, seats, waits;
};

__attribute__((noinline)) static struct ring *make_ring(long passes)
{
    struct ring *ring = malloc(sizeof *ring);

    if (!ring)
        abort();
    *ring = (struct ring){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .passes = passes};
    return ring;
}

static void *play(void *argument)
{
    struct ring *ring = argument;

    pthread_mutex_lock(&ring->lock);
    for (const long seat = ring->seats++; ring->turn < ring->passes;) {
        if (ring->turn % THREADS == seat) {
            ring->turn++;
            pthread_cond_broadcast(&ring->changed);
        } else {
            ring->waits++;
            pthread_cond_wait(&ring->changed, &ring->lock);
        }
    }
    pthread_mutex_unlock(&ring->lock);
    return NULL;
}

int main(int argc, char **argv)
{
    struct ring *ring = make_ring(argc > 1 ? strtol(argv[1], NULL, 10) : 1000);
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, play, ring);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", ring->waits);
    free(ring);
    return EXIT_SUCCESS;
}

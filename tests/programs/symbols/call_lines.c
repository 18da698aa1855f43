/* Allocates and waits under calls whose lines the hooks do not give. A block's size says which path
 * made it, and a comment marks each line that a stack should have. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#define APART __attribute__((noinline))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *volatile kept;

APART void allocate(size_t size)
{
    kept = malloc(size); /* in allocate */
}

static void (*volatile pointer)(size_t) = allocate;

static inline __attribute__((always_inline)) void inlined(void)
{
    allocate(1001); /* in inlined */
}

APART void once(void)
{
    inlined();      /* once to inlined */
    allocate(1002); /* once to allocate */
}

APART void twice(void) /* twice */
{
    allocate(1003);
    allocate(1004);
}

APART void by_pointer(int is_direct) /* by_pointer */
{
    if (is_direct)
        allocate(1005);
    pointer(1006);
}

APART __attribute__((no_instrument_function)) static void unhooked(size_t size)
{
    allocate(size);
}

APART void past_unhooked(void)
{
    unhooked(1007); /* past_unhooked */
}

APART void beside_unhooked(int is_direct) /* beside_unhooked */
{
    if (is_direct)
        allocate(1008);
    unhooked(1009);
}

APART void time_out(int depth)
{
    struct timespec soon;

    if (depth > 0) {
        time_out(depth - 1); /* recursion */
        return;
    }
    clock_gettime(CLOCK_REALTIME, &soon);
    soon.tv_nsec += 1000000;
    soon.tv_sec += soon.tv_nsec / 1000000000;
    soon.tv_nsec %= 1000000000;
    pthread_mutex_timedlock(&mutex, &soon); /* the wait */
}

static inline __attribute__((always_inline)) void wait_twice(void)
{
    time_out(0); /* first wait */
    time_out(1); /* second wait */
}

int main(int argc, char **argv)
{
    (void)argv;
    once();                    /* main to once */
    twice();                   /* main to twice */
    by_pointer(argc > 1);      /* main to by_pointer */
    past_unhooked();           /* main to past_unhooked */
    beside_unhooked(argc > 1); /* main to beside_unhooked */
    pthread_mutex_lock(&mutex);
    wait_twice(); /* main to wait_twice */
}

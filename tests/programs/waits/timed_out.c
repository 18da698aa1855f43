/* Waits WAITS times for a static semaphore, before main. Each copy of this file has its own. */
#include <semaphore.h>
#include <time.h>

#ifndef WAITS
#define WAITS 1
#endif

static sem_t gate;

static __attribute__((constructor)) void wait_in_vain(void)
{
    sem_init(&gate, 0, 0);
    for (int i = 0; i < WAITS; i++) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_nsec += 2000000;
        deadline.tv_sec += deadline.tv_nsec / 1000000000;
        deadline.tv_nsec %= 1000000000;
        sem_timedwait(&gate, &deadline);
    }
}

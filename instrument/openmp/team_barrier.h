/* The calling thread's wait at the barrier of its OpenMP team. It may run tasks there, and that
 * time is no part of the wait. */
#ifndef INSTRUMENT_OPENMP_TEAM_BARRIER_H
#define INSTRUMENT_OPENMP_TEAM_BARRIER_H

#include <stdbool.h>
#include <stdint.h>

struct team_barrier {
    const void *team; /* any address that its threads agree on; NULL for no barrier */
    /* At the end of a parallel region, a worker's stack has nothing of the program. So this return
     * address stands for the stack, unless it is 0. */
    uint64_t place;
    bool idles_after; /* it is such a worker */
};

void team_barrier_enter(struct team_barrier barrier);

/* These do nothing unless the thread is waiting. The second is for a task, and returns what to
 * enter after it. */
void team_barrier_leave(void);
struct team_barrier team_barrier_interrupt(void);

#endif

#include "instrument/openmp/team_barrier.h"

#include "instrument/waits/waits.h"

static _Thread_local struct {
    struct team_barrier barrier;
    unsigned level;
} current;

void team_barrier_enter(struct team_barrier barrier)
{
    if (!barrier.team)
        return;
    current.level = wait_begin(WAIT_IN_omp_barrier, barrier.team, NULL,
                               barrier.place ? &(struct caller){barrier.place} : THIS_CALLER());
    current.barrier = barrier;
    blocking_hide_inner_waits(current.level);
}

static struct team_barrier end_with(int64_t result)
{
    const struct team_barrier barrier = current.barrier;

    current.barrier.team = NULL;
    if (barrier.team)
        blocking_leave(current.level, result);
    return barrier;
}

void team_barrier_leave(void)
{
    end_with(current.barrier.idles_after ? RESULT_IDLED : 0);
}

struct team_barrier team_barrier_interrupt(void)
{
    return end_with(-EINTR);
}

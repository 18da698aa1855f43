#include "manager/observe/thread_time.h"

#include "manager/sched/scheduling.h"

void thread_time_split(struct recording *recording, struct track *track, bool was_polled)
{
    const struct off_cpu_time off =
        scheduling_take_off_cpu(scheduling_of(recording), track->os_tid, track->began, track->time);
    uint64_t polled_ns = 0;

    for (int kind = 0; kind < OFF_CPU_KINDS; kind++)
        polled_ns += track->off_cpu_ns[kind];
    if (off.followed_since >= track->time) {
        /* Time that nothing has looked at must not pass for time spent running. */
        track->lifetime_ns = was_polled ? track->time - track->began : 0;
        return;
    }
    const uint64_t start = MAX(track->began, off.followed_since);
    track->lifetime_ns = CLAMP(off.exited, start, track->time) - start;
    for (int kind = 0; polled_ns > 0 && kind < OFF_CPU_KINDS; kind++)
        track->off_cpu_ns[kind] =
            (uint64_t)((unsigned __int128)off.blocked_ns * track->off_cpu_ns[kind] / polled_ns);
    if (polled_ns == 0)
        track->off_cpu_ns[OFF_CPU_OTHER] = off.blocked_ns;
    track->off_cpu_ns[OFF_CPU_RUNNABLE] = off.preempted_ns;
}

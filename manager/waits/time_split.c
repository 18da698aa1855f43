#include "manager/waits/time_split.h"

#include "manager/sched/scheduling.h"
#include "manager/waits/blocking_events.h"

void time_split_start(struct decoder *decoder, uint64_t time)
{
    decoder->thread->split = (struct time_split){.until = time};
}

static void charge(struct decoder *decoder, enum off_cpu_kind kind, uint64_t ns)
{
    if (ns == 0)
        return;
    decoder->stack.track->off_cpu_ns[kind] += ns;
    call_stack_add_off_cpu(&decoder->stack, kind, ns);
}

/* Returns when the thread exited, or UINT64_MAX. */
static uint64_t charge_switches(struct decoder *decoder, uint64_t time)
{
    struct time_split *split = &decoder->thread->split;
    const struct off_cpu_time off = scheduling_take_off_cpu(
        scheduling_of(decoder->recording), decoder->thread->tid, split->until, time);

    split->on_cpu_until = off.next;
    split->followed_since = off.followed_since;
    charge(decoder, reason_for_blocking(decoder->stack.track), off.blocked_ns);
    charge(decoder, OFF_CPU_RUNNABLE, off.preempted_ns);
    return off.exited;
}

static void charge_the_rest(struct decoder *decoder, uint64_t time)
{
    struct time_split *split = &decoder->thread->split;
    struct track *track = decoder->stack.track;

    if (split->until < split->followed_since && track->blocking_calls > 0) {
        const enum off_cpu_kind reason = reason_for_blocking(track);
        if (reason != OFF_CPU_OTHER)
            charge(decoder, reason, MIN(time, split->followed_since) - split->until);
    }
    track->lifetime_ns += time - split->until;
    split->until = time;
}

void time_split_backdate(struct decoder *decoder)
{
    const uint64_t first = decoder->thread->split.until;
    struct track *track = decoder->stack.track;

    if (track->lifetime_ns > 0)
        return;
    for (const struct frame *frame = track->frames + 1; frame <= track->top && frame->start < first;
         frame++) {
        const uint64_t end = frame < track->top ? MIN(frame[1].start, first) : first;
        const struct off_cpu_time off = scheduling_take_off_cpu(
            scheduling_of(decoder->recording), decoder->thread->tid, frame->start, end);
        frame->node->stats->off_cpu_ns[OFF_CPU_OTHER] += off.blocked_ns;
        frame->node->stats->off_cpu_ns[OFF_CPU_RUNNABLE] += off.preempted_ns;
        track->off_cpu_ns[OFF_CPU_OTHER] += off.blocked_ns;
        track->off_cpu_ns[OFF_CPU_RUNNABLE] += off.preempted_ns;
        track->lifetime_ns += end - frame->start;
    }
}

static bool has_time_to_charge(const struct decoder *decoder, uint64_t time)
{
    const uint64_t until = decoder->thread->split.until;

    return until && time > until && decoder->stack.track;
}

void time_split_advance(struct decoder *decoder, uint64_t time)
{
    if (!has_time_to_charge(decoder, time))
        return;
    if (time > decoder->thread->split.on_cpu_until)
        charge_switches(decoder, time);
    charge_the_rest(decoder, time);
}

void time_split_stop(struct decoder *decoder, uint64_t time)
{
    struct time_split *split = &decoder->thread->split;

    if (has_time_to_charge(decoder, time)) {
        const uint64_t exited = charge_switches(decoder, time);
        charge_the_rest(decoder, CLAMP(exited, split->until, time));
    }
    split->until = 0;
}

#include "manager/waits/time_split.h"

#include "manager/calls/open_calls.h"
#include "manager/sched/scheduling.h"
#include "manager/waits/blocking_events.h"
#include "manager/waits/poll_log.h"

/* A short wait stands for at most so many times the span between its polls. On average it is one.
 */
enum { MAX_SPANS_FOR_A_POLL = 3 };

void time_split_start(struct decoder *decoder, uint64_t time)
{
    decoder->thread->split = (struct time_split){.until = time, .began = time};
}

static void charge(struct decoder *decoder, enum off_cpu_kind kind, uint64_t ns)
{
    if (ns == 0)
        return;
    decoder->stack.track->off_cpu_ns[kind] += ns;
    call_stack_add_off_cpu(&decoder->stack, kind, ns);
}

/* Returns the time off the CPU since `until`, which the caller charges as far as it was blocked. */
static struct off_cpu_time take_switches(struct decoder *decoder, uint64_t time)
{
    struct time_split *split = &decoder->thread->split;
    const uint32_t tid = decoder->thread->tid;
    const struct off_cpu_time off =
        scheduling_take_off_cpu(scheduling_of(decoder->recording), tid, split->until, time);

    split->on_cpu_until = MIN(off.next, poll_log_next_wait(decoder->process, tid));
    split->followed_since = off.followed_since;
    charge(decoder, OFF_CPU_RUNNABLE, off.preempted_ns);
    return off;
}

/* Returns when the thread exited, or UINT64_MAX. */
static uint64_t charge_switches(struct decoder *decoder, uint64_t time)
{
    const struct off_cpu_time off = take_switches(decoder, time);
    const enum off_cpu_kind reason = reason_for_blocking(decoder->stack.track);

    charge(decoder, reason, off.blocked_ns);
    if (reason == OFF_CPU_OTHER && off.blocked_ns > 0) {
        const uint64_t request_ns = MIN(decoder->thread->request_ns, off.blocked_ns);
        decoder->thread->request_ns -= request_ns;
        decoder->stack.track->manager_ns += request_ns;
        decoder->thread->split.unexplained_ns += off.blocked_ns - request_ns;
    }
    return off.exited;
}

/* The part of the time up to `time` for which there are no switches. */
static uint64_t unfollowed_ns(const struct time_split *split, uint64_t time)
{
    return CLAMP(split->followed_since, split->until, time) - split->until;
}

static void move_on(struct decoder *decoder, uint64_t time)
{
    decoder->stack.track->lifetime_ns += time - decoder->thread->split.until;
    decoder->thread->split.until = time;
}

static void charge_the_rest(struct decoder *decoder, uint64_t time)
{
    const enum off_cpu_kind reason = reason_for_blocking(decoder->stack.track);

    if (reason != OFF_CPU_OTHER)
        charge(decoder, reason, unfollowed_ns(&decoder->thread->split, time));
    move_on(decoder, time);
}

/* Charges the time up to `time` as a wait, and returns how long the thread was blocked in it. */
static uint64_t charge_wait(struct decoder *decoder, enum off_cpu_kind kind, uint64_t time)
{
    const uint64_t followed_ns = take_switches(decoder, time).blocked_ns;
    const uint64_t ns = followed_ns + unfollowed_ns(&decoder->thread->split, time);

    charge(decoder, kind, ns);
    move_on(decoder, time);
    return ns;
}

/* Gives a reason to some of the track's time that has been charged already, and returns how much.
 * Without switches, that time has passed for running. */
static uint64_t explain(struct decoder *decoder, enum off_cpu_kind kind, uint64_t ns)
{
    struct time_split *split = &decoder->thread->split;
    struct track *track = decoder->stack.track;

    if (split->followed_since != UINT64_MAX) {
        ns = MIN(ns, MIN(split->unexplained_ns, track->off_cpu_ns[OFF_CPU_OTHER]));
        split->unexplained_ns -= ns;
        track->off_cpu_ns[OFF_CPU_OTHER] -= ns;
    }
    track->off_cpu_ns[kind] += ns;
    return ns;
}

/* The part of a wait that lies after the track's latest event, and no later than `time`. */
static struct blocked_span clip(const struct decoder *decoder, struct blocked_span block,
                                uint64_t time)
{
    const uint64_t earliest = MAX(decoder->thread->split.until, decoder->stack.track->time);
    const uint64_t start = MIN(MAX(block.start, earliest), time);

    return (struct blocked_span){start, CLAMP(block.end, start, time)};
}

/* A wait that only one poll saw also stands for the short waits that the polls missed. Returns how
 * much time to add to its own `ns`. */
static uint64_t time_around(struct decoder *decoder, const struct logged_wait *logged, uint64_t ns)
{
    const uint64_t end =
        logged->end == STILL_WAITING ? 2 * logged->first_seen - logged->start : logged->end;
    const uint64_t span = end - logged->start;

    if (logged->last_seen > logged->first_seen || ns >= span)
        return 0;
    return explain(decoder, off_cpu_kind_of(logged->wait.awaits),
                   decoder->thread->split.followed_since == UINT64_MAX
                       ? span - ns
                       : MAX_SPANS_FOR_A_POLL * span);
}

static void count_stuck(struct decoder *decoder, const struct logged_wait *logged, uint64_t ns,
                        uint32_t interval)
{
    struct process_state *process = decoder->process;
    const uint32_t tid = decoder->thread->tid;

    polled_wait_count_stuck(
        decoder->recording, &logged->wait, process->info, interval,
        (struct profile_stuck){
            .tid = process_threads_trace_id(process->threads, tid),
            .owner_tid = process_threads_trace_id(process->threads, (uint32_t)logged->wait.owner),
            .wait_ns = ns,
            .awaited_pid = poll_log_awaited(process, tid, logged->start),
        });
}

/* `interval` is NULL unless the wait is stuck. Only the time for which the thread was surely
 * blocked goes on the timeline, since an estimate could cross the edge of another slice. */
static void charge_polled_wait(struct decoder *decoder, struct logged_wait *logged, uint64_t time,
                               const uint32_t *interval)
{
    const struct blocked_span exact =
        scheduling_find_block(scheduling_of(decoder->recording), decoder->thread->tid,
                              MIN(logged->last_seen, time), time);
    const struct blocked_span seen = {logged->first_seen, interval ? time : logged->last_seen};
    struct blocked_span sure =
        exact.end ? (struct blocked_span){MIN(exact.start, seen.start), exact.end} : seen;
    struct blocked_span likely =
        exact.end ? sure : (struct blocked_span){logged->start, logged->end};

    take_switches(decoder, decoder->thread->split.until);
    if (exact.end && exact.start <= decoder->thread->split.followed_since)
        likely.start = MIN(likely.start, logged->start);
    sure = clip(decoder, sure, time);
    likely = clip(decoder, likely, time);
    charge_switches(decoder, likely.start);
    move_on(decoder, likely.start);
    for (enum off_cpu_kind kind = 0; kind < OFF_CPU_KINDS; kind++)
        explain(decoder, kind, logged->counted_ns[kind]);
    const uint64_t ns = charge_wait(decoder, off_cpu_kind_of(logged->wait.awaits), likely.end);

    if (!logged->wait.site.waiter)
        logged->wait.site.waiter = stack_of_open_calls(decoder->stacks, decoder->stack.track);
    if (interval)
        count_stuck(decoder, logged, ns, *interval);
    else
        polled_wait_count(decoder->recording, &logged->wait, ns + time_around(decoder, logged, ns));
    if (sure.end > sure.start + 2)
        polled_wait_show(decoder->recording, &logged->wait, decoder->stack.track, sure.start + 1,
                         sure.end - 1, interval != NULL);
}

/* Returns whether one was stuck. A poll may have come just as a hooked wait began, or before the
 * start of a ring. */
static bool charge_polled_waits(struct decoder *decoder, uint64_t time, const uint32_t *interval)
{
    bool is_stuck = false;

    for (struct logged_wait logged;
         poll_log_take_wait(decoder->process, decoder->thread->tid, time, &logged);) {
        if (reason_for_blocking(decoder->stack.track) != OFF_CPU_OTHER ||
            logged.last_seen < decoder->thread->split.began)
            continue;
        is_stuck = interval && logged.end == STILL_WAITING &&
                   logged.last_seen >= decoder->stack.track->time;
        charge_polled_wait(decoder, &logged, time, is_stuck ? interval : NULL);
    }
    return is_stuck;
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
    if (time > decoder->thread->split.on_cpu_until) {
        charge_polled_waits(decoder, time, NULL);
        charge_switches(decoder, time);
    }
    charge_the_rest(decoder, time);
}

static bool stop(struct decoder *decoder, uint64_t time, const uint32_t *interval)
{
    struct time_split *split = &decoder->thread->split;
    bool is_stuck = false;

    if (has_time_to_charge(decoder, time)) {
        is_stuck = charge_polled_waits(decoder, time, interval);
        const uint64_t exited = charge_switches(decoder, time);
        charge_the_rest(decoder, CLAMP(exited, split->until, time));
    }
    split->until = 0;
    return is_stuck;
}

void time_split_stop(struct decoder *decoder, uint64_t time)
{
    stop(decoder, time, NULL);
}

bool time_split_cut_off(struct decoder *decoder, uint64_t time, uint32_t interval)
{
    return stop(decoder, time, &interval);
}

void time_split_advance_over_stall(struct decoder *decoder, uint64_t began, uint64_t time)
{
    time_split_advance(decoder, began);
    if (!has_time_to_charge(decoder, time))
        return;
    const uint64_t ns = take_switches(decoder, time).blocked_ns;
    charge(decoder, OFF_CPU_OTHER, ns);
    decoder->stack.track->manager_ns += ns;
    decoder->thread->request_ns -= MIN(decoder->thread->request_ns, ns);
    move_on(decoder, time);
}

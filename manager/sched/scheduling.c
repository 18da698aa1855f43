#include "manager/sched/scheduling.h"

#include <errno.h>
#include <stdlib.h>

#include "manager/sched/switch_log.h"
#include "manager/state/coverage.h"
#include "manager/util/locked.h"
#include "manager/util/procfs.h"
#include "manager/util/timebase.h"
#include "protocol/public_tid.h"
#include "support/budget_policy.h"

enum { SHARE_PER_THOUSAND = 80, MAX_SWITCHES = 4 << 20, SHORTEST_STALL_NS = 20000 };

struct scheduling {
    struct diagnostics *diagnostics;
    struct perf_follower *follower;

    GMutex lock; /* it comes after the follower's */
    struct switch_log log;
    struct off_cpu_log *off_cpu;
    _Atomic uint64_t read_until; /* the logs have every switch before this time */
    bool has_synthetic_tids;
};

static void add_switch(struct scheduling *scheduling, struct thread_switch entry)
{
    LOCKED(&scheduling->lock);

    switch_log_add(&scheduling->log, entry);
    off_cpu_log_add(scheduling->off_cpu, entry);
}

static void describe(void *context, struct perf_event_attr *event, size_t ring_bytes,
                     bool is_privileged)
{
    (void)context, (void)ring_bytes, (void)is_privileged;
    *event = (struct perf_event_attr){
        .config = PERF_COUNT_SW_DUMMY, .exclude_kernel = true, .context_switch = true};
}

static enum switch_kind kind_of_switch(const struct perf_event_header *header)
{
    if (!(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
        return SWITCH_IN;
    return header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SWITCH_PREEMPTED : SWITCH_BLOCKED;
}

static void on_record(void *context, const struct perf_record *record)
{
    const struct perf_task *task = (const void *)(record->header + 1);
    const struct perf_record_id id = record->id;

    if (record->header->type == PERF_RECORD_EXIT)
        add_switch(context, thread_switch(id.time, (struct fxt_thread){task->pid, task->tid},
                                          record->cpu, SWITCH_EXITED));
    else if (record->header->type == PERF_RECORD_SWITCH && (pid_t)id.tid > 0)
        add_switch(context, thread_switch(id.time, (struct fxt_thread){id.pid, id.tid}, record->cpu,
                                          kind_of_switch(record->header)));
}

static void on_lost(void *context, uint64_t records)
{
    struct scheduling *scheduling = context;
    LOCKED(&scheduling->lock);

    if (scheduling->log.keeps_latest || scheduling->log.offered < scheduling->log.room)
        diagnostics_add(scheduling->diagnostics,
                        "context switches were lost: the manager fell behind", records);
    else
        diagnostics_add(scheduling->diagnostics,
                        "waiting and runnable times are rough: the manager missed context switches",
                        0);
}

static void on_refusal(void *context, int error, const char *cause, bool affects_all)
{
    g_autofree char *text = g_strdup_printf(
        "%s running and sleeping states are missing: %s%s",
        affects_all ? "the threads'" : "some threads'", cause,
        error == EACCES || error == EPERM
            ? " (it needs kernel.perf_event_paranoid at 2 or less, and a container that allows it)"
            : "");

    diagnostics_add(((struct scheduling *)context)->diagnostics, text, 0);
}

/* A thread that is on a CPU already has no switch to say so, and may never have one. */
static void on_attach(void *context, pid_t pid, pid_t tid, uint64_t time)
{
    struct scheduling *scheduling = context;
    g_auto(GStrv) fields = procfs_stat(pid, tid);

    if (!fields)
        return;
    const bool is_ready = *fields[STAT_STATE] == 'R';
    if (is_ready)
        add_switch(context,
                   thread_switch(time, (struct fxt_thread){(uint64_t)pid, (uint64_t)tid},
                                 (int)strtol(fields[STAT_CPU], NULL, 10), SWITCH_FOUND_READY));
    LOCKED(&scheduling->lock);
    off_cpu_log_found(scheduling->off_cpu, (uint32_t)tid, time, !is_ready);
}

static void on_stop(void *context)
{
    add_switch(context,
               (struct thread_switch){clock_ns(CLOCK_MONOTONIC), .kind = SWITCH_STOPPED_LOOKING});
}

static const struct perf_source SWITCHES = {
    .thread_name = "scheduling",
    .ring_sizes = {.most = 256 << 10, .modest = 32 << 10},
    .describe = describe,
    .on_record = on_record,
    .on_lost = on_lost,
    .on_refusal = on_refusal,
    .on_attach = on_attach,
    .on_stop = on_stop,
};

static void *scheduling_new(struct recording *recording)
{
    const struct settings *settings = recording_settings(recording);
    struct scheduling *scheduling = g_new0(struct scheduling, 1);

    scheduling->diagnostics = recording_diagnostics(recording);
    scheduling->follower = perf_follower_new(&SWITCHES, scheduling);
    switch_log_init(&scheduling->log,
                    MIN(budget_share(settings->budget, SHARE_PER_THOUSAND), MAX_SWITCHES),
                    settings->mode == MODE_CIRCULAR, recording_ids(recording));
    scheduling->off_cpu = off_cpu_log_new(settings->mode == MODE_CIRCULAR);
    return scheduling;
}

static void scheduling_free(void *state)
{
    struct scheduling *scheduling = state;

    perf_follower_free(scheduling->follower);
    switch_log_clear(&scheduling->log);
    off_cpu_log_free(scheduling->off_cpu);
    g_free(scheduling);
}

void scheduling_follow(struct scheduling *scheduling, pid_t pid)
{
    perf_follower_add(scheduling->follower, pid);
}

void scheduling_stop(struct scheduling *scheduling)
{
    perf_follower_stop(scheduling->follower);
}

void scheduling_add_stall(struct scheduling *scheduling, struct fxt_thread thread, uint64_t start,
                          uint64_t end)
{
    if (end - start < SHORTEST_STALL_NS)
        return;
    LOCKED(&scheduling->lock);
    if (scheduling->log.offered == 0)
        return;
    switch_log_add(&scheduling->log, thread_switch(start, thread, 0, SWITCH_STALL_BEGAN));
    switch_log_add(&scheduling->log, thread_switch(end, thread, 0, SWITCH_STALL_ENDED));
}

/* Returns how far they have been read. */
static uint64_t read_switches(struct scheduling *scheduling, uint64_t to)
{
    uint64_t read_until = scheduling->read_until;

    if (to > read_until) {
        read_until = clock_ns(CLOCK_MONOTONIC);
        perf_follower_read(scheduling->follower);
        scheduling->read_until = read_until;
    }
    return read_until;
}

struct blocked_span scheduling_find_block(struct scheduling *scheduling, uint32_t tid,
                                          uint64_t time, uint64_t to)
{
    read_switches(scheduling, to);
    LOCKED(&scheduling->lock);

    return off_cpu_log_find_block(scheduling->off_cpu, tid, time);
}

struct off_cpu_time scheduling_take_off_cpu(struct scheduling *scheduling, uint32_t tid,
                                            uint64_t from, uint64_t to)
{
    const uint64_t read_until = read_switches(scheduling, to);
    LOCKED(&scheduling->lock);
    struct off_cpu_time off = off_cpu_log_take(scheduling->off_cpu, tid, from, to);
    off.next = MIN(off.next, read_until);
    return off;
}

bool scheduling_take_backlog(struct scheduling *scheduling)
{
    LOCKED(&scheduling->lock);

    return off_cpu_log_take_backlog(scheduling->off_cpu);
}

static void scheduling_end_track(struct recording *recording, const struct track *track)
{
    struct scheduling *scheduling = scheduling_of(recording);
    LOCKED(&scheduling->lock);

    if (!track->began || !perf_follower_is_active(scheduling->follower))
        return;
    switch_log_add_track(&scheduling->log, track);
    scheduling->has_synthetic_tids |= tid_is_synthetic(track->os_tid);
}

static void scheduling_before_fork(void *state)
{
    perf_follower_before_fork(((struct scheduling *)state)->follower);
}

static void scheduling_after_fork(void *state, bool is_copy)
{
    perf_follower_after_fork(((struct scheduling *)state)->follower, is_copy);
}

static void scheduling_flush(struct recording *recording)
{
    struct scheduling *scheduling = scheduling_of(recording);

    if (!perf_follower_finish(scheduling->follower))
        recording_note(recording,
                       "context switches are missing for CPUs that came online during the run", 0);
    if (scheduling->has_synthetic_tids)
        recording_note(recording,
                       "in a pid namespace, context switches are known only for main threads", 0);
    scheduling->log.not_before = coverage_start(recording);
    switch_log_finish(&scheduling->log, clock_ns(CLOCK_MONOTONIC), scheduling->diagnostics);
}

/* After the flush nothing changes the log, so these need no lock. */

static void export_scheduling(struct recording *recording, struct profile *profile)
{
    profile->run.has_scheduling = !off_cpu_log_is_empty(scheduling_of(recording)->off_cpu);
}

static uint64_t count_switches(struct recording *recording)
{
    return scheduling_of(recording)->log.switches->len;
}

static void write_switches(struct recording *recording, struct archive *archive)
{
    switch_log_write(&scheduling_of(recording)->log, recording_threads(recording), archive);
}

bool scheduling_delays_exit(const struct scheduling *scheduling)
{
    return perf_follower_delays_exit(scheduling->follower);
}

const struct event_family SCHEDULING_FAMILY = {
    .create = scheduling_new,
    .destroy = scheduling_free,
    .before_fork = scheduling_before_fork,
    .after_fork = scheduling_after_fork,
    .flush = scheduling_flush,
    .count_records = count_switches,
    .export = export_scheduling,
    .write = write_switches,
    .track_end = scheduling_end_track,
};

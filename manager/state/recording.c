#include "manager/state/recording.h"

#include "manager/annotations/async.h"
#include "manager/annotations/counters.h"
#include "manager/annotations/flows.h"

/* The earliest stay, so that the start of a long run is whole. */
static void keep_thread_event(void *recording, struct timeline_event *event)
{
    recording_keep_event(recording, QUOTA_THREADS, event, INT64_MAX - event->record.time);
}

static void start_gathering(struct recording *recording)
{
    recording->diagnostics = diagnostics_new();
    recording->thread_table = thread_table_new();
    recording->shards = shard_pool_new();
    recording->stacks = stack_table_new();
    recording->heaps = heap_profile_new();
    recording->thread_flows = thread_flows_new(keep_thread_event, recording);
    recording->async = async_new();
    recording->flows = flows_new();
    recording->counters = counters_new();
    recording->waits = wait_profile_new();
    recording->scheduling = scheduling_new(recording->settings, recording->diagnostics);
    recording->timeline = timeline_new(recording->budget);
    recording->quotas = quotas_new(recording->budget);
    recording->dropped_calls = recording->min_duration_ns = 0;
    recording->has_begun = false;
    recording->coverage = (struct coverage){0};
}

static void free_gathered(struct recording *recording)
{
    quotas_free(recording->quotas);
    timeline_free(recording->timeline);
    counters_free(recording->counters);
    flows_free(recording->flows);
    async_free(recording->async);
    thread_flows_free(recording->thread_flows);
    wait_profile_free(recording->waits);
    scheduling_free(recording->scheduling);
    heap_profile_free(recording->heaps);
    stack_table_free(recording->stacks);
    shard_pool_free(recording->shards);
    thread_table_free(recording->thread_table);
    diagnostics_free(recording->diagnostics);
}

struct recording *recording_new(const struct settings *settings)
{
    struct recording *recording = g_new0(struct recording, 1);

    recording->settings = settings;
    recording->budget = settings->budget;
    recording->timebase = timebase_new((enum clock_choice)settings->clock);
    recording->symbols = symbol_registry_new(settings);
    recording->rules = rules_new(settings);
    recording->muting = muting_new(settings);
    recording->intervals = g_new0(struct intervals, 1);
    recording->labels = labels_new();
    start_gathering(recording);
    recording->run.start_ns = clock_ns(CLOCK_MONOTONIC);
    recording->run.wall_clock[0].monotonic_ns = clock_ns(CLOCK_MONOTONIC);
    recording->run.wall_clock[0].realtime_ns = clock_ns(CLOCK_REALTIME);
    return recording;
}

void recording_free(struct recording *recording)
{
    if (recording->live)
        archive_close(live_archive_finish(recording->live));
    free_gathered(recording);
    labels_free(recording->labels);
    g_free(recording->intervals);
    muting_free(recording->muting);
    rules_free(recording->rules);
    symbol_registry_free(recording->symbols);
    timebase_free(recording->timebase);
    g_free(recording);
}

void recording_forget(struct recording *recording)
{
    free_gathered(recording);
    start_gathering(recording);
}

uint64_t recording_now(const struct recording *recording)
{
    return recording->run.end_ns ? recording->run.end_ns : timebase_now(recording->timebase);
}

uint64_t recording_end_time(const struct recording *recording)
{
    const uint64_t now = recording_now(recording);
    const uint64_t stop = intervals_find(recording->intervals, recording->intervals->latest)->stop;

    return MAX(MIN(now, stop), recording->run.start_ns);
}

uint64_t recording_probe_ns(const struct recording *recording)
{
    const struct probe_cost *cost = &recording->probe_cost;

    return (cost->inside_ns + cost->outside_ns) / MAX(cost->calls, 1);
}

void recording_keep_calls(struct recording *recording, struct track *track,
                          const struct call *calls, size_t count)
{
    if (recording->live)
        live_archive_add_calls(recording->live, track, calls, count);
    else
        timeline_add(recording->timeline, track, calls, count);
}

void recording_keep_event(struct recording *recording, enum quota_kind kind,
                          struct timeline_event *event, uint64_t weight)
{
    if (recording->live)
        live_archive_add_event(recording->live, event);
    else
        quotas_add(recording->quotas, kind, event, weight);
}

void recording_flush(struct recording *recording)
{
    thread_flows_flush(recording->thread_flows);
    async_flush(recording);
    flows_flush(recording);
    counters_flush(recording);
}

void recording_end_track(struct recording *recording, struct track *track)
{
    thread_table_add(recording->thread_table, track);
    if (recording->live)
        live_archive_end_track(recording->live, track);
}

void recording_end_process(struct recording *recording, struct process *process)
{
    if (recording->live)
        live_archive_end_process(recording->live, process, timebase_now(recording->timebase));
}

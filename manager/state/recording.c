#include "manager/state/recording.h"

#include <errno.h>
#include <unistd.h>

#include "manager/modules/call_lines.h"

struct recording {
    /* These never change. What they point to has its own lock, or is atomic. */
    const struct settings *settings;
    const struct event_family *const *families;
    event_handler *handlers[EVENT_KINDS];
    struct timebase *timebase;
    struct symbol_registry *symbols;
    struct trace_ids *ids;
    struct diagnostics *diagnostics;
    struct filter_context filters;
    struct value_layouts *value_layouts;

    /* The main thread replaces these, but only while no worker is in a drain. */
    struct shard_pool *shards;
    struct stack_table *stacks;
    struct thread_table *threads;
    struct timeline *timeline;
    struct quotas *quotas;
    struct live_archive *live;
    void *family_states[FAMILY_COUNT];

    /* The main thread writes these, and any thread reads them. */
    _Atomic uint64_t start_ns;
    struct intervals intervals;

    /* The main thread's. */
    struct patch_plans *patch_plans;
    struct profile_run run; /* what is known of it before the end, except its start */
    bool has_begun;         /* an interval has begun since the last reset */
    bool has_programs;      /* and a program has been recorded */
    uint64_t min_duration_ns;
    uint64_t budget;
    uint32_t resets;
};

static void create_tables(struct recording *recording)
{
    recording->shards = shard_pool_new();
    recording->stacks = stack_table_new(recording->symbols->unknown, MAX_STACK_FRAMES,
                                        "allocations and waits", recording->diagnostics);
    recording->threads = thread_table_new(recording->budget);
    recording->timeline = timeline_new(recording->budget);
    recording->quotas = quotas_new(recording->budget);
    recording->has_begun = recording->has_programs = false;
    recording->min_duration_ns = 0;
    recording->run.window_only = recording->settings->mode == MODE_CIRCULAR;
}

static void free_tables(struct recording *recording)
{
    quotas_free(recording->quotas);
    timeline_free(recording->timeline);
    thread_table_free(recording->threads);
    stack_table_free(recording->stacks);
    shard_pool_free(recording->shards);
}

static void create_family(struct recording *recording, enum family_id id)
{
    if (recording->families[id]->create)
        recording->family_states[id] = recording->families[id]->create(recording);
}

static void destroy_family(struct recording *recording, enum family_id id)
{
    if (recording->families[id]->destroy)
        recording->families[id]->destroy(recording->family_states[id]);
}

static void add_handlers(struct recording *recording, const struct event_family *family)
{
    for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++) {
        if (!family->handlers[kind])
            continue;
        g_assert(!recording->handlers[kind]);
        recording->handlers[kind] = family->handlers[kind];
    }
}

struct recording *recording_new(const struct settings *settings, const char *command,
                                const struct event_family *const families[FAMILY_COUNT])
{
    struct recording *recording = g_new0(struct recording, 1);

    recording->settings = settings;
    recording->families = families;
    recording->budget = settings->budget;
    recording->timebase = timebase_new((enum clock_choice)settings->clock);
    recording->symbols = symbol_registry_new(settings);
    recording->ids = trace_ids_new();
    recording->diagnostics = diagnostics_new();
    recording->filters = (struct filter_context){rules_new(settings), muting_new(settings),
                                                 patch_choice_new(settings, recording->symbols),
                                                 recording->symbols, recording->diagnostics};
    recording->value_layouts = value_layouts_new();
    recording->patch_plans =
        patch_plans_new(recording->filters.patches, recording->symbols, recording->value_layouts);
    create_tables(recording);
    for (enum family_id id = 0; id < FAMILY_COUNT; id++) {
        add_handlers(recording, families[id]);
        create_family(recording, id);
    }
    recording->start_ns = clock_ns(CLOCK_MONOTONIC);
    recording->run.command = command;
    recording->run.wall_clock[0].monotonic_ns = clock_ns(CLOCK_MONOTONIC);
    recording->run.wall_clock[0].realtime_ns = clock_ns(CLOCK_REALTIME);
    return recording;
}

void recording_free(struct recording *recording)
{
    if (recording->live)
        archive_close(recording_finish_live(recording));
    for (enum family_id id = 0; id < FAMILY_COUNT; id++)
        destroy_family(recording, id);
    free_tables(recording);
    patch_plans_free(recording->patch_plans);
    value_layouts_free(recording->value_layouts);
    patch_choice_free(recording->filters.patches);
    muting_free(recording->filters.muting);
    rules_free(recording->filters.rules);
    diagnostics_free(recording->diagnostics);
    trace_ids_free(recording->ids);
    symbol_registry_free(recording->symbols);
    timebase_free(recording->timebase);
    g_free(recording);
}

void recording_reset(struct recording *recording)
{
    for (enum family_id id = 0; id < FAMILY_COUNT; id++) {
        if (recording->families[id]->reset)
            recording->families[id]->reset(recording->family_states[id]);
        else
            destroy_family(recording, id);
    }
    recording->resets++;
    free_tables(recording);
    diagnostics_reset(recording->diagnostics);
    create_tables(recording);
    for (enum family_id id = 0; id < FAMILY_COUNT; id++)
        if (!recording->families[id]->reset)
            create_family(recording, id);
}

uint32_t recording_resets(const struct recording *recording)
{
    return recording->resets;
}

const struct settings *recording_settings(const struct recording *recording)
{
    return recording->settings;
}

struct timebase *recording_timebase(const struct recording *recording)
{
    return recording->timebase;
}

const struct intervals *recording_intervals(const struct recording *recording)
{
    return &recording->intervals;
}

struct symbol_registry *recording_symbols(const struct recording *recording)
{
    return recording->symbols;
}

struct trace_ids *recording_ids(const struct recording *recording)
{
    return recording->ids;
}

struct diagnostics *recording_diagnostics(const struct recording *recording)
{
    return recording->diagnostics;
}

const struct filter_context *recording_filters(const struct recording *recording)
{
    return &recording->filters;
}

const struct value_layouts *recording_value_layouts(const struct recording *recording)
{
    return recording->value_layouts;
}

const struct event_family *const *recording_families(const struct recording *recording)
{
    return recording->families;
}

event_handler *const *recording_handlers(const struct recording *recording)
{
    return recording->handlers;
}

struct shard_pool *recording_shards(const struct recording *recording)
{
    return recording->shards;
}

struct stack_table *recording_stacks(const struct recording *recording)
{
    return recording->stacks;
}

struct thread_table *recording_threads(const struct recording *recording)
{
    return recording->threads;
}

struct timeline *recording_timeline(const struct recording *recording)
{
    return recording->timeline;
}

struct quotas *recording_quotas(const struct recording *recording)
{
    return recording->quotas;
}

struct live_archive *recording_live(const struct recording *recording)
{
    return recording->live;
}

void *recording_family(const struct recording *recording, enum family_id id)
{
    return recording->family_states[id];
}

void recording_note(struct recording *recording, const char *text, uint64_t lost)
{
    diagnostics_add(recording->diagnostics, text, lost);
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

void recording_end_track(struct recording *recording, struct track *track)
{
    for (enum family_id id = 0; id < FAMILY_COUNT; id++) {
        if (recording->families[id]->track_end)
            recording->families[id]->track_end(recording, track);
        if (track->families[id] && recording->families[id]->track_destroy)
            recording->families[id]->track_destroy(g_steal_pointer(&track->families[id]));
    }
    track_free_frames(track);
    thread_table_add(recording->threads, track);
    if (recording->live)
        live_archive_end_track(recording->live, track);
    else
        timeline_end_track(recording->timeline, track);
}

void recording_end_process(struct recording *recording, struct process_info *process)
{
    if (recording->live)
        live_archive_end_process(recording->live, process, timebase_now(recording->timebase));
}

uint64_t recording_start_time(const struct recording *recording)
{
    return recording->start_ns;
}

struct patch_plans *recording_patch_plans(const struct recording *recording)
{
    return recording->patch_plans;
}

void recording_randomize_intervals(struct recording *recording)
{
    struct intervals *intervals = &recording->intervals;

    intervals->latest = intervals->origin = (uint32_t)g_random_int_range(1, G_MAXINT32);
}

void recording_begin_interval(struct recording *recording)
{
    const uint64_t now = timebase_now(recording->timebase);
    const uint64_t min_duration_ns = recording->settings->min_duration_ns;

    if (!recording->has_begun)
        recording->start_ns = now;
    recording->has_begun = true;
    recording->min_duration_ns = MAX(recording->min_duration_ns, min_duration_ns);
    intervals_begin(&recording->intervals, now, min_duration_ns);
}

void recording_end_interval(struct recording *recording)
{
    intervals_end(&recording->intervals, timebase_now(recording->timebase));
}

pid_t recording_fork(struct recording *recording)
{
    for (enum family_id id = 0; id < FAMILY_COUNT; id++)
        if (recording->families[id]->before_fork)
            recording->families[id]->before_fork(recording->family_states[id]);
    const pid_t pid = fork();
    const int fork_errno = errno;
    for (enum family_id id = 0; id < FAMILY_COUNT; id++)
        if (recording->families[id]->after_fork)
            recording->families[id]->after_fork(recording->family_states[id], pid == 0);
    errno = fork_errno;
    return pid;
}

void recording_start_live(struct recording *recording, struct archive *archive)
{
    recording->live = live_archive_new(archive);
}

struct archive *recording_finish_live(struct recording *recording)
{
    return live_archive_finish(g_steal_pointer(&recording->live));
}

void recording_mark_used(struct recording *recording)
{
    recording->has_programs = true;
}

bool recording_is_empty(const struct recording *recording)
{
    return !recording->has_programs;
}

void recording_mark_partial(struct recording *recording)
{
    recording->run.window_only = true;
}

void recording_mark_observed(struct recording *recording)
{
    recording->run.observed = recording->has_programs = true;
}

void recording_mark_continued(struct recording *recording)
{
    recording->run.continues = true;
}

void recording_start_no_earlier(struct recording *recording, uint64_t time)
{
    if (time > recording->start_ns)
        recording->start_ns = time;
}

void recording_stop_clock(struct recording *recording, uint64_t time)
{
    recording->run.end_ns = time;
}

uint64_t recording_now(const struct recording *recording)
{
    return recording->run.end_ns ? recording->run.end_ns : timebase_now(recording->timebase);
}

uint64_t recording_end_time(const struct recording *recording)
{
    const uint64_t now = recording_now(recording), start = recording->start_ns;
    const uint64_t stop = intervals_find(&recording->intervals, recording->intervals.latest)->stop;

    return MAX(MIN(now, stop), start);
}

uint64_t recording_min_duration(const struct recording *recording)
{
    return recording->min_duration_ns;
}

uint64_t recording_budget(const struct recording *recording)
{
    return recording->budget;
}

void recording_set_budget(struct recording *recording, uint64_t budget)
{
    recording->budget = budget;
}

void recording_flush(struct recording *recording)
{
    for (enum family_id id = 0; id < FAMILY_COUNT; id++)
        if (recording->families[id]->flush)
            recording->families[id]->flush(recording);
}

uint64_t recording_count_records(struct recording *recording)
{
    uint64_t count = quotas_used(recording->quotas);

    for (enum family_id id = 0; id < FAMILY_COUNT; id++)
        if (recording->families[id]->count_records)
            count += recording->families[id]->count_records(recording);
    return count;
}

void recording_export_run(const struct recording *recording, struct profile *profile)
{
    const struct settings *settings = recording->settings;
    struct profile_run *run = &profile->run;

    *run = recording->run;
    run->command = profile_intern(profile, run->command);
    if (patch_choice_is_on(recording->filters.patches))
        run->patch = profile_intern(profile, settings->patch ? settings->patch : settings->args);
    run->start_ns = recording->start_ns;
    run->end_ns = recording_end_time(recording);
    run->wall_clock[1].monotonic_ns = clock_ns(CLOCK_MONOTONIC);
    run->wall_clock[1].realtime_ns = clock_ns(CLOCK_REALTIME);
    run->shortest_kept_ns =
        MAX(timeline_complete_from(recording->timeline), recording->min_duration_ns);
}

struct profile *recording_export(struct recording *recording)
{
    struct profile *profile = profile_new();

    recording_export_run(recording, profile);
    symbol_registry_export(recording->symbols, profile);
    for (enum family_id id = 0; id < FAMILY_COUNT; id++)
        if (recording->families[id]->export)
            recording->families[id]->export(recording, profile);
    add_call_lines(recording->symbols, profile, rules_choose_functions(recording->filters.rules));
    timeline_report(recording->timeline, recording->diagnostics);
    quotas_report(recording->quotas, recording->diagnostics);
    patch_plans_export(recording->patch_plans, profile, recording->diagnostics);
    patch_choice_report(recording->filters.patches, recording->diagnostics);
    rules_report(recording->filters.rules, recording->diagnostics);
    symbol_registry_report(recording->symbols, recording->diagnostics);
    diagnostics_export(recording->diagnostics, profile);
    return profile;
}

void recording_write_records(struct recording *recording, struct archive *archive)
{
    for (enum family_id id = 0; id < FAMILY_COUNT; id++)
        if (recording->families[id]->write)
            recording->families[id]->write(recording, archive);
}

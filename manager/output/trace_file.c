#include "manager/output/trace_file.h"

#include "analysis/perfetto/heap_graph.h"
#include "analysis/profile/profile_store.h"
#include "manager/calls/shard_export.h"
#include "manager/output/disk_fit.h"
#include "manager/output/summary.h"
#include "manager/output/timeline_selection.h"

static void describe_run(struct recording *recording, struct profile *profile)
{
    struct profile_run *run = &profile->run;

    coverage_conclude(recording, recording_end_time(recording));
    *run = recording->run;
    run->command = profile_intern(profile, run->command);
    run->host = profile_intern(profile, g_get_host_name());
    run->rank = profile_intern(profile, launcher_rank());
    run->end_ns = recording_end_time(recording);
    run->wall_clock[1].monotonic_ns = clock_ns(CLOCK_MONOTONIC);
    run->wall_clock[1].realtime_ns = clock_ns(CLOCK_REALTIME);
    run->shortest_kept_ns =
        MAX(timeline_threshold(recording->timeline), recording->min_duration_ns);
    run->calls_seen = recording->dropped_calls;

    const struct probe_cost *cost = &recording->probe_cost;
    run->probe_inside_ps = cost->inside_ns * 1000 / MAX(cost->calls, 1);
    run->probe_outside_ps = cost->outside_ns * 1000 / MAX(cost->calls, 1);
}

static struct profile *build_profile(struct recording *recording)
{
    struct profile *profile = profile_new();

    describe_run(recording, profile);
    symbol_registry_export(recording->symbols, profile);
    shard_pool_export(recording->shards, profile);
    muting_export(recording->muting, profile);
    thread_table_export(recording->thread_table, profile);
    wait_profile_export(recording->waits, recording->symbols, recording->intervals->latest,
                        profile);
    heap_profile_export(recording->heaps, recording->symbols, profile);
    quotas_report(recording->quotas, recording->diagnostics);
    rules_report(recording->rules, recording->diagnostics);
    diagnostics_export(recording->diagnostics, profile);
    for (guint i = 0; i < profile->functions->len; i++)
        profile->run.calls_seen += PROFILE_ROW(profile->functions, function, i)->calls;
    return profile;
}

/* MIN_DURATION spares no function's slowest; the budget does. */
static bool keeps_slowest(struct recording *recording)
{
    return timeline_threshold(recording->timeline) > recording->min_duration_ns;
}

static void write_note(struct archive *archive, struct track *track, uint64_t time,
                       const char *text)
{
    archive_select(archive, track);
    fxt_write(archive->writer, &(struct fxt_record){.kind = FXT_EVENT,
                                                    .time = time,
                                                    .thread = {track->process->pid, track->tid},
                                                    .category = fxt_string("fxtprof"),
                                                    .name = fxt_string(text)});
}

/* Perfetto does not read the profile, so what people must know is repeated as instants at the end.
 */
static void write_notes(struct archive *archive, struct recording *recording,
                        const struct profile *profile)
{
    const GPtrArray *tracks = recording->thread_table->tracks;
    struct track *first = NULL;

    for (guint i = 0; i < tracks->len; i++) {
        struct track *track = tracks->pdata[i];
        if (!first || track->process->provider_id < first->process->provider_id ||
            (track->process == first->process && track->thread_serial < first->thread_serial))
            first = track;
    }
    g_auto(GStrv) lines = summary_of_timeline(profile, keeps_slowest(recording));
    for (guint i = 0; first && lines[i]; i++)
        write_note(archive, first, MAX(profile->run.end_ns, first->time) + 1 + i, lines[i]);
}

static void write_profile(struct archive *archive, const struct profile *profile)
{
    archive_select_manager(archive);
    profile_write(profile, archive->writer);
    heap_graph_write(profile, archive->writer);
}

/* The profile goes first, where a report finds it without reading the timeline. */
static struct profile *write_budgeted(struct recording *recording, struct archive *archive)
{
    struct timeline_selection selection = timeline_select(recording);
    struct profile *profile = build_profile(recording);
    const GPtrArray *tracks = recording->thread_table->tracks;

    profile->run.calls_kept = selection.calls;
    write_profile(archive, profile);
    for (guint i = 0; i < tracks->len; i++) {
        struct track *track = tracks->pdata[i];
        archive_select(archive, track);
        archive_describe_process(archive, track->process, profile->run.start_ns);
    }
    timeline_selection_write(recording, &selection, archive);
    return profile;
}

static struct profile *complete_live(struct recording *recording, struct archive *archive)
{
    struct profile *profile = build_profile(recording);

    profile->run.calls_kept = archive->calls_written;
    write_profile(archive, profile);
    return profile;
}

char *trace_file_write(struct recording *recording, struct destination *destination, bool quiet,
                       bool *written)
{
    g_autofree char *path = g_strdup(destination->path);
    g_autoptr(GError) error = NULL;
    const bool is_live = recording->live;

    recording_flush(recording);
    scheduling_finish(recording->scheduling);
    if (!is_live)
        disk_fit(recording, destination->fd, write_budgeted);
    struct archive *archive = is_live ? live_archive_finish(g_steal_pointer(&recording->live))
                                      : archive_new(destination->fd, recording->symbols);
    struct profile *profile = (is_live ? complete_live : write_budgeted)(recording, archive);
    scheduling_write(recording->scheduling, recording->thread_table->tracks, archive);
    write_notes(archive, recording, profile);
    const uint64_t size = fxt_writer_size(archive->writer);
    const int result = archive_close(archive);

    const bool stops_short = is_live || fxt_is_out_of_space(result);
    if (result == 0 || stops_short)
        destination_commit(destination, &error);
    else
        destination_discard(destination);
    if (result < 0 && !error)
        error = g_error_new(G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot write %s: %s%s", path,
                            g_strerror(-result), stops_short ? "; the trace stops short" : "");
    char *lines = error   ? summary_line("%s", error->message)
                  : quiet ? g_strdup("")
                          : summary_of_trace(profile, keeps_slowest(recording), path, size);
    *written = !error;
    profile_free(profile);
    return lines;
}

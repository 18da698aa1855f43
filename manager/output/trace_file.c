#include "manager/output/trace_file.h"

#include "analysis/perfetto/heap_graph.h"
#include "analysis/profile/profile_store.h"
#include "manager/output/disk_fit.h"
#include "manager/output/summary.h"
#include "manager/output/timeline_selection.h"

static struct profile *build_profile(struct recording *recording)
{
    struct profile *profile = recording_export(recording);

    profile->run.host = profile_intern(profile, g_get_host_name());
    profile->run.rank = profile_intern(profile, launcher_rank());
    return profile;
}

/* The budget keeps each function's slowest calls. MIN_DURATION does not. */
static bool keeps_slowest(struct recording *recording)
{
    return timeline_complete_from(recording_timeline(recording)) >
           recording_min_duration(recording);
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

/* Perfetto does not read the profile, so the notes are repeated as instants at the end. */
static void write_notes(struct archive *archive, struct recording *recording,
                        const struct profile *profile)
{
    g_autoptr(GPtrArray) tracks = thread_table_tracks(recording_threads(recording));
    struct track *first = NULL;

    for (guint i = 0; i < tracks->len; i++) {
        struct track *track = tracks->pdata[i];
        if (!first ||
            track->process->history->first_provider < first->process->history->first_provider)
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
    g_autoptr(GPtrArray) tracks = thread_table_tracks(recording_threads(recording));

    profile->run.calls_kept = selection.calls;
    write_profile(archive, profile);
    archive_describe_processes(archive, profile->run.start_ns);
    for (guint i = 0; i < tracks->len; i++)
        archive_select(archive, tracks->pdata[i]);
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
    const bool is_live = recording_live(recording);

    recording_flush(recording);
    if (!is_live)
        disk_fit(recording, destination->fd, write_budgeted);
    struct archive *archive = is_live ? recording_finish_live(recording)
                                      : archive_new(destination->fd, recording_symbols(recording));
    struct profile *profile = (is_live ? complete_live : write_budgeted)(recording, archive);
    recording_write_records(recording, archive);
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

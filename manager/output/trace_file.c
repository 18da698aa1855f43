#include "manager/output/trace_file.h"

#include <unistd.h>

#include "analysis/perfetto/perfetto_data.h"
#include "analysis/profile/profile_store.h"
#include "manager/output/disk_fit.h"
#include "manager/output/output_name.h"
#include "manager/output/summary.h"
#include "manager/output/timeline_selection.h"

static struct profile *build_profile(struct recording *recording)
{
    struct profile *profile = recording_export(recording);

    profile->run.host = profile_intern(profile, host_name());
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
    perfetto_data_write(profile, archive->writer);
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

/* A trace that stops short still opens, and is better than none, but not than an earlier one. Frees
 * the destination, and returns the line for the user. */
static char *keep_what_was_written(struct destination *destination, int failure, bool is_live)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *part = NULL;
    const bool has_earlier = destination_would_replace_trace(destination);
    const bool opens =
        (is_live || fxt_is_out_of_space(failure)) && lseek(destination->fd, 0, SEEK_CUR) != 0;

    g_string_printf(text, "cannot write %s: %s%s", destination->path, g_strerror(-failure),
                    has_earlier ? "; the earlier trace is kept" : "");
    if (!opens)
        destination_discard(destination);
    else if (has_earlier)
        part = destination_abandon(destination);
    else if (destination_commit(destination, NULL))
        g_string_append(text, "; the trace stops short");
    if (part)
        g_string_append_printf(text, ", and this one stops short in %s", part);
    return summary_line("%s", text->str);
}

/* Frees the destination. Returns NULL, or the lines about a failure. */
static char *commit(struct destination *destination, const struct profile *profile, bool is_empty)
{
    g_autoptr(GError) error = NULL;

    if (is_empty && !destination_accept_empty(destination, &error)) {
        g_autofree char *refusal = summary_line("%s", error->message);
        g_autofree char *causes = summary_of_losses(profile);
        destination_discard(destination);
        return g_strconcat(refusal, causes, NULL);
    }
    return destination_commit(destination, &error) ? NULL : summary_line("%s", error->message);
}

static uint64_t compressed_size(const char *path, uint64_t plain_size)
{
    struct stat status;

    return stat(path, &status) == 0 ? (uint64_t)status.st_size : plain_size;
}

char *trace_file_write(struct recording *recording, struct destination *destination, bool quiet,
                       bool *written)
{
    g_autofree char *path = g_strdup(destination->path);
    const bool is_live = recording_live(recording);
    const bool compresses = destination->has_folder && fxt_output_name_is_compressed(path);

    if (destination_was_taken(destination))
        recording_note(recording,
                       DIAGNOSTIC_WARNING "this trace replaces one that was written to the same "
                                          "file meanwhile; %p in the name keeps runs apart",
                       0);
    recording_flush(recording);
    if (!is_live)
        disk_fit(recording, destination_room(destination), write_budgeted);
    struct archive *archive = is_live ? recording_finish_live(recording)
                                      : archive_new(destination->fd, recording_symbols(recording));
    struct profile *profile = (is_live ? complete_live : write_budgeted)(recording, archive);
    recording_write_records(recording, archive);
    write_notes(archive, recording, profile);
    const uint64_t size = fxt_writer_size(archive->writer);
    const int result = archive_close(archive);

    char *lines = result < 0 ? keep_what_was_written(destination, result, is_live)
                             : commit(destination, profile, recording_is_empty(recording));
    *written = !lines;
    if (*written)
        lines = quiet ? g_strdup("")
                      : summary_of_trace(profile, keeps_slowest(recording), path,
                                         compresses ? compressed_size(path, size) : size);
    profile_free(profile);
    return lines;
}

#include "formats/ctf/sink.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "formats/ctf/folder.h"
#include "formats/ctf/metadata.h"
#include "formats/ctf/stream.h"

enum { EVENTS_BETWEEN_CHECKS = 1 << 16 };

struct ctf_sink {
    struct sink sink;
    char *path;
    struct event_sorter *sorter;
    struct event_types types;
    char *uuid_text;
    uint8_t uuid[CTF_UUID_BYTES];

    struct ctf_folder *folder;
    const struct export_track *track;
    struct spool *file;
    struct ctf_stream *stream;
    uint64_t event_count;
};

static void make_uuid(struct ctf_sink *ctf)
{
    const char *digits = ctf->uuid_text = g_uuid_string_random();

    for (size_t i = 0; i < sizeof ctf->uuid; i++, digits += 2) {
        digits += *digits == '-';
        ctf->uuid[i] =
            (uint8_t)(g_ascii_xdigit_value(digits[0]) * 16 + g_ascii_xdigit_value(digits[1]));
    }
}

static bool open_file(struct ctf_sink *ctf, const char *name, GError **error)
{
    int fd = ctf_folder_create(ctf->folder, name, error);

    ctf->file = fd < 0 ? NULL : spool_new(fd);
    return ctf->file != NULL;
}

static bool close_file(struct ctf_sink *ctf, GError **error)
{
    if (!ctf->file)
        return true;
    if (ctf->stream && ctf->sorter->undated_losses > 0) {
        ctf_stream_discard(ctf->stream, ctf->sorter->undated_losses);
        ctf->sorter->undated_losses = 0;
    }
    g_clear_pointer(&ctf->stream, ctf_stream_close);
    spool_drain(ctf->file);
    if (close(ctf->file->fd) != 0 && !ctf->file->failure)
        ctf->file->failure = errno;

    bool written = spool_flush(ctf->file, error);
    g_clear_pointer(&ctf->file, spool_free);
    return written;
}

/* Readers keep every stream's file open, so the interleaved threads share one. */
static char *stream_name(const struct export_track *track)
{
    if (track->is_cpu)
        return g_strdup_printf("cpu_%" PRIu64, track->thread.tid);
    if (track->is_interleaved)
        return g_strdup("other_threads");
    return g_strdup_printf("thread_%" PRIu64 "_%" PRIu64, track->thread.pid, track->thread.tid);
}

static bool select_track(struct ctf_sink *ctf, const struct export_track *track, GError **error)
{
    if (!ctf->track || !ctf->track->is_interleaved) {
        g_autofree char *name = stream_name(track);

        if (!close_file(ctf, error) || !open_file(ctf, name, error))
            return false;
        ctf->stream = ctf_stream_new(ctf->file, ctf->uuid, track);
    }
    ctf->track = track;
    if (!track->is_cpu) {
        const char *name = task_names_thread(&ctf->sorter->names, track->thread.tid);

        ctf_stream_set_thread(ctf->stream, track->thread, *name ? name : "?");
    }
    return true;
}

static bool write_event(void *context, const struct sorted_event *event, GError **error)
{
    struct ctf_sink *ctf = context;

    if (++ctf->event_count % EVENTS_BETWEEN_CHECKS == 0 && ctf_folder_interrupted(ctf->folder))
        return formats_fail(error, "interrupted");
    if (event->track != ctf->track && !select_track(ctf, event->track, error))
        return false;
    if (event->kind != SORTED_OTHER) {
        ctf_stream_call(ctf->stream, event);
        return true;
    }

    const struct event_type *type = event_types_find(&ctf->types, event->flat, error);
    if (type)
        ctf_stream_event(ctf->stream, CTF_FIRST_TYPE_ID + type->index, event);
    return type != NULL;
}

static bool write_metadata(struct ctf_sink *ctf, GError **error)
{
    g_autofree char *text = ctf_metadata(ctf->uuid_text, &ctf->sorter->origin.origin, &ctf->types);

    if (!open_file(ctf, CTF_METADATA_FILE, error))
        return false;
    spool_write(ctf->file, text, strlen(text));
    return close_file(ctf, error);
}

static bool finish(struct sink *sink, GPtrArray *notes, GError **error)
{
    struct ctf_sink *ctf = (struct ctf_sink *)sink;

    event_sorter_close(ctf->sorter, "CTF", notes);
    ctf->folder = ctf_folder_open(ctf->path, error);
    if (!ctf->folder)
        return false;

    bool written = event_sorter_replay(ctf->sorter, SCHED_LTTNG, write_event, ctf, error) &&
                   close_file(ctf, error) && write_metadata(ctf, error) &&
                   ctf_folder_commit(ctf->folder, error);
    close_file(ctf, NULL);
    ctf_folder_close(ctf->folder);
    return written;
}

static void write_record(void *sink, const struct fxt_record *record)
{
    event_sorter_add(((struct ctf_sink *)sink)->sorter, record);
}

static void write_call(void *sink, const struct plain_call *call)
{
    event_sorter_add_call(((struct ctf_sink *)sink)->sorter, call);
}

static void free_sink(struct sink *sink)
{
    struct ctf_sink *ctf = (struct ctf_sink *)sink;

    event_sorter_free(ctf->sorter);
    event_types_clear(&ctf->types);
    g_free(ctf->uuid_text);
    g_free(ctf->path);
    g_free(ctf);
}

struct sink *ctf_sink_new(const char *path, GError **error)
{
    if (!ctf_folder_check(path, error))
        return NULL;

    struct event_sorter *sorter = event_sorter_new(EVENTS_BY_TRACK);
    struct ctf_sink *ctf = g_new(struct ctf_sink, 1);
    *ctf =
        (struct ctf_sink){.sink = {write_record, write_call, sorter->functions, finish, free_sink},
                          .path = g_strdup(path),
                          .sorter = sorter};
    event_types_init(&ctf->types);
    make_uuid(ctf);
    return &ctf->sink;
}

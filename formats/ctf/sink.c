#include "formats/ctf/sink.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "formats/ctf/folder.h"
#include "formats/ctf/metadata.h"
#include "formats/ctf/stream.h"

enum { STEPS_BETWEEN_CHECKS = 1 << 16 };

struct ctf_sink {
    struct sink sink;
    char *path;
    struct timeline *timeline;
    struct event_types types;
    char *uuid_text;
    uint8_t uuid[CTF_UUID_BYTES];

    struct ctf_folder *folder;
    const struct track *track;
    struct spool *file;
    struct ctf_stream *stream;
    uint64_t steps;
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
    if (ctf->stream && ctf->timeline->undated_losses > 0) {
        ctf_stream_discard(ctf->stream, ctf->timeline->undated_losses);
        ctf->timeline->undated_losses = 0;
    }
    g_clear_pointer(&ctf->stream, ctf_stream_close);
    spool_drain(ctf->file);
    if (close(ctf->file->fd) != 0 && !ctf->file->failure)
        ctf->file->failure = errno;

    bool written = spool_flush(ctf->file, error);
    g_clear_pointer(&ctf->file, spool_free);
    return written;
}

static bool start_stream(struct ctf_sink *ctf, const struct track *track, GError **error)
{
    struct fxt_thread thread = track->thread;
    const char *thread_name = names_thread(&ctf->timeline->names, thread.tid);
    g_autofree char *name =
        track->is_cpu ? g_strdup_printf("cpu_%" PRIu64, thread.tid)
                      : g_strdup_printf("thread_%" PRIu64 "_%" PRIu64, thread.pid, thread.tid);

    if (!close_file(ctf, error) || !open_file(ctf, name, error))
        return false;
    ctf->track = track;
    ctf->stream = ctf_stream_new(ctf->file, ctf->uuid, track, *thread_name ? thread_name : "?");
    return true;
}

static bool write_step(void *context, const struct step *step, GError **error)
{
    struct ctf_sink *ctf = context;

    if (++ctf->steps % STEPS_BETWEEN_CHECKS == 0 && ctf_folder_interrupted(ctf->folder))
        return formats_fail(error, "interrupted");
    if (step->track != ctf->track && !start_stream(ctf, step->track, error))
        return false;
    if (step->kind != STEP_EVENT) {
        ctf_stream_call(ctf->stream, step);
        return true;
    }

    const struct event_type *type = event_types_find(&ctf->types, step->event, error);
    if (type)
        ctf_stream_event(ctf->stream, CTF_FIRST_TYPE_ID + type->index, step);
    return type != NULL;
}

static bool write_metadata(struct ctf_sink *ctf, GError **error)
{
    g_autofree char *text =
        ctf_metadata(ctf->uuid_text, &ctf->timeline->origin.origin, &ctf->types);

    if (!open_file(ctf, CTF_METADATA_FILE, error))
        return false;
    spool_write(ctf->file, text, strlen(text));
    return close_file(ctf, error);
}

static bool finish(struct sink *sink, GPtrArray *notes, GError **error)
{
    struct ctf_sink *ctf = (struct ctf_sink *)sink;

    timeline_close(ctf->timeline, "CTF", notes);
    ctf->folder = ctf_folder_open(ctf->path, error);
    if (!ctf->folder)
        return false;

    bool written = timeline_play(ctf->timeline, SCHED_LTTNG, write_step, ctf, error) &&
                   close_file(ctf, error) && write_metadata(ctf, error) &&
                   ctf_folder_commit(ctf->folder, error);
    close_file(ctf, NULL);
    ctf_folder_close(ctf->folder);
    return written;
}

static void write_record(void *sink, const struct fxt_record *record)
{
    timeline_add(((struct ctf_sink *)sink)->timeline, record);
}

static void write_call(void *sink, const struct call *call)
{
    timeline_add_call(((struct ctf_sink *)sink)->timeline, call);
}

static void free_sink(struct sink *sink)
{
    struct ctf_sink *ctf = (struct ctf_sink *)sink;

    timeline_free(ctf->timeline);
    event_types_clear(&ctf->types);
    g_free(ctf->uuid_text);
    g_free(ctf->path);
    g_free(ctf);
}

struct sink *ctf_sink_new(const char *path, GError **error)
{
    struct timeline *timeline =
        ctf_folder_check(path, error) ? timeline_new(TIMELINE_BY_TRACK, error) : NULL;

    if (!timeline)
        return NULL;
    struct ctf_sink *ctf = g_new(struct ctf_sink, 1);
    *ctf = (struct ctf_sink){
        .sink = {write_record, write_call, timeline->functions, finish, free_sink},
        .path = g_strdup(path),
        .timeline = timeline};
    event_types_init(&ctf->types);
    make_uuid(ctf);
    return &ctf->sink;
}

#include "analysis/slices/passes.h"

enum {
    SHORTEST_STRETCH = 32 << 10,
    LONGEST_STRETCH = 1 << 20,
    SHORTEST_NOTED_RUN = 64,
    MAX_NOTED_RUNS = 1 << 19,
};

bool can_be_reread(const char *path)
{
    return strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static void start_stretch(struct passes *passes, struct stretch *stretch, uint64_t offset)
{
    if (stretch->end_offset - stretch->offset >= SHORTEST_STRETCH)
        g_array_append_val(passes->stretches, *stretch);
    *stretch = (struct stretch){offset, offset, UINT64_MAX, 0};
}

static void extend_stretch(struct passes *passes, struct stretch *stretch, struct stretch piece)
{
    if (piece.offset != stretch->end_offset || piece.offset - stretch->offset >= LONGEST_STRETCH)
        start_stretch(passes, stretch, piece.offset);
    stretch->end_offset = piece.end_offset;
    stretch->earliest = MIN(stretch->earliest, piece.earliest);
    stretch->latest = MAX(stretch->latest, piece.latest);
    passes->earliest = MIN(passes->earliest, piece.earliest);
}

static void note_run(struct passes *passes, struct stretch *stretch,
                     const struct fxt_slice_run *run)
{
    struct stretch piece = {run->offset, fxt_run_offset(run, run->count), run->earliest,
                            run->latest};
    extend_stretch(passes, stretch, piece);
    if (run->count >= SHORTEST_NOTED_RUN && passes->runs->len < MAX_NOTED_RUNS)
        g_array_append_val(passes->runs, piece);
}

static void note_record(struct passes *passes, struct stretch *stretch,
                        const struct fxt_record *record, const struct fxt_reader *reader)
{
    struct stretch piece = {fxt_reader_offset(reader), fxt_reader_position(reader), record->time,
                            record->time};
    enum fxt_event_type type = record->kind == FXT_EVENT ? record->event.type : FXT_EVENT_INSTANT;
    if (type == FXT_EVENT_COMPLETE)
        piece.latest = MAX(record->time, record->event.end_time);
    /* The other half of these slices may be anywhere. */
    if (type == FXT_EVENT_BEGIN)
        piece.latest = UINT64_MAX;
    if (fxt_is_on_timeline(record) && type != FXT_EVENT_END)
        extend_stretch(passes, stretch, piece);
}

static bool succeeded(GError *failure, GError **error)
{
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

bool passes_read_first(struct passes *passes, struct fxt_reader *reader, const struct pass *pass,
                       GError **error)
{
    passes->stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch));
    passes->runs = g_array_new(FALSE, FALSE, sizeof(struct stretch));
    passes->earliest = UINT64_MAX;
    struct stretch stretch = {.earliest = UINT64_MAX};
    GError *failure = NULL;
    for (;; passes->size = fxt_reader_position(reader)) {
        struct fxt_slice_run run;
        const struct fxt_record *record;
        if (fxt_reader_next_run(reader, NULL, &run)) {
            note_run(passes, &stretch, &run);
            pass->run(pass->context, &run);
        } else if ((record = fxt_reader_next(reader, &failure))) {
            note_record(passes, &stretch, record, reader);
            pass->record(pass->context, record, fxt_reader_offset(reader));
        } else {
            break;
        }
    }
    start_stretch(passes, &stretch, 0);
    return succeeded(failure, error);
}

/* The one that covers `offset`, or NULL. `next` only moves forward. */
static const struct stretch *covering(const GArray *stretches, unsigned *next, uint64_t offset)
{
    for (; *next < stretches->len; ++*next) {
        const struct stretch *stretch = &g_array_index(stretches, struct stretch, *next);
        if (stretch->end_offset > offset)
            return stretch->offset <= offset ? stretch : NULL;
    }
    return NULL;
}

static void skip_unneeded(const struct passes *passes, unsigned *next, struct fxt_reader *reader,
                          const struct pass *pass)
{
    for (const struct stretch *stretch;
         (stretch = covering(passes->stretches, next, fxt_reader_position(reader))); ++*next)
        fxt_reader_skip_to(reader,
                           MIN(pass->first_needed(pass->context, stretch), stretch->end_offset));
}

/* Visits a run or a record. Returns false at the end. */
static bool revisit(struct fxt_reader *reader, const struct stretch *noted, const struct pass *pass,
                    GError **error)
{
    struct fxt_known_run known;
    struct fxt_slice_run run;
    if (noted)
        known = (struct fxt_known_run){noted->end_offset, noted->earliest, noted->latest};
    if (fxt_reader_next_run(reader, noted ? &known : NULL, &run)) {
        pass->run(pass->context, &run);
        return true;
    }
    const struct fxt_record *record = fxt_reader_next(reader, error);
    if (record)
        pass->record(pass->context, record, fxt_reader_offset(reader));
    return record != NULL;
}

bool passes_read_again(const struct passes *passes, const char *activity, const struct pass *pass,
                       GError **error)
{
    struct fxt_reader *reader = fxt_reader_open(passes->path, error);
    if (!reader)
        return false;
    GError *failure = NULL;
    uint64_t position;
    unsigned next_stretch = 0, next_run = 0, steps = 0;
    do {
        skip_unneeded(passes, &next_stretch, reader, pass);
        position = fxt_reader_position(reader);
        if (++steps % 256 == 0 && passes->on_progress)
            passes->on_progress(activity, fxt_reader_progress(reader));
    } while (position < passes->size &&
             revisit(reader, covering(passes->runs, &next_run, position), pass, &failure));
    if (!failure && position < passes->size)
        g_set_error(&failure, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "%s changed while it was being read", passes->path);
    fxt_reader_close(reader);
    return succeeded(failure, error);
}

void passes_clear(struct passes *passes)
{
    g_clear_pointer(&passes->stretches, g_array_unref);
    g_clear_pointer(&passes->runs, g_array_unref);
}

#include "cli/passes.h"

#include "cli/progress.h"

enum { SHORTEST_STRETCH = 32 << 10, LONGEST_STRETCH = 1 << 20 };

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

/* Visits a run or a record. Returns false at the end. `piece` is left empty unless it was on the
 * timeline. */
static bool step(struct fxt_reader *reader, const struct pass *pass, struct stretch *piece,
                 GError **error)
{
    struct fxt_slice_run run;
    if (fxt_reader_next_run(reader, &run)) {
        *piece =
            (struct stretch){run.offset, fxt_reader_position(reader), run.earliest, run.latest};
        pass->run(pass->context, &run);
        return true;
    }
    const struct fxt_record *record = fxt_reader_next(reader, error);
    if (!record)
        return false;
    uint64_t offset = fxt_reader_offset(reader);
    *piece = (struct stretch){offset, offset, record->time, record->time};
    if (fxt_is_on_timeline(record))
        piece->end_offset = fxt_reader_position(reader);
    if (record->kind == FXT_EVENT && record->event.type == FXT_EVENT_COMPLETE)
        piece->latest = MAX(record->time, record->event.end_time);
    /* The other half of such a slice may be anywhere. */
    if (record->kind == FXT_EVENT && record->event.type == FXT_EVENT_BEGIN)
        piece->latest = UINT64_MAX;
    if (record->kind == FXT_EVENT && record->event.type == FXT_EVENT_END)
        piece->end_offset = offset;
    pass->record(pass->context, record, offset);
    return true;
}

bool passes_read_first(struct passes *passes, struct fxt_reader *reader, const struct pass *pass,
                       GError **error)
{
    passes->stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch));
    passes->earliest = UINT64_MAX;
    struct stretch stretch = {.earliest = UINT64_MAX}, piece;
    GError *failure = NULL;
    while (step(reader, pass, &piece, &failure)) {
        if (piece.end_offset > piece.offset)
            extend_stretch(passes, &stretch, piece);
        passes->size = fxt_reader_position(reader);
    }
    start_stretch(passes, &stretch, 0);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

bool passes_read_again(const struct passes *passes, const char *activity, const struct pass *pass,
                       GError **error)
{
    struct fxt_reader *reader = fxt_reader_open(passes->path, error);
    if (!reader)
        return false;
    struct stretch piece;
    GError *failure = NULL;
    unsigned next = 0, steps = 0;
    do {
        while (next < passes->stretches->len) {
            const struct stretch *stretch = &g_array_index(passes->stretches, struct stretch, next);
            if (stretch->offset > fxt_reader_position(reader))
                break;
            uint64_t needed = pass->first_needed ? pass->first_needed(pass->context, stretch) : 0;
            fxt_reader_skip_to(reader, MIN(needed, stretch->end_offset));
            next++;
        }
        if (++steps % 256 == 0)
            cli_progress(activity, fxt_reader_progress(reader));
    } while (fxt_reader_position(reader) < passes->size && step(reader, pass, &piece, &failure));
    if (!failure && fxt_reader_position(reader) < passes->size)
        g_set_error(&failure, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "%s changed while it was being read", passes->path);
    fxt_reader_close(reader);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

void passes_clear(struct passes *passes)
{
    g_clear_pointer(&passes->stretches, g_array_unref);
}

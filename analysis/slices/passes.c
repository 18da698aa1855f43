#include "analysis/slices/passes.h"

enum {
    MIN_RANGE_BYTES = 32 << 10,
    MAX_RANGE_BYTES = 1 << 20,
    MIN_NOTED_RUN = 64,
    MAX_NOTED_RUNS = 1 << 19,
};

struct passes {
    const char *path;
    void (*on_progress)(const char *activity, double share);

    /* The first pass fills in the rest. */
    struct fxt_reader *origin; /* keeps the file open; NULL if it can be read only once */
    GArray *ranges;
    GArray *runs; /* the ranges of the long runs, which need not be examined again */
    uint64_t earliest;
    uint64_t size; /* the offset that it reached, where the later passes end */
};

struct passes *passes_new(const char *path, void (*on_progress)(const char *activity, double share))
{
    struct passes *passes = g_new(struct passes, 1);
    *passes = (struct passes){
        .path = path,
        .on_progress = on_progress,
        .ranges = g_array_new(FALSE, FALSE, sizeof(struct record_range)),
        .runs = g_array_new(FALSE, FALSE, sizeof(struct record_range)),
        .earliest = UINT64_MAX,
    };
    return passes;
}

void passes_free(struct passes *passes)
{
    fxt_reader_close(passes->origin);
    g_array_unref(passes->ranges);
    g_array_unref(passes->runs);
    g_free(passes);
}

uint64_t passes_earliest_time(const struct passes *passes)
{
    return passes->earliest;
}

bool can_be_reread(const char *path)
{
    return strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static void start_range(struct passes *passes, struct record_range *range, uint64_t offset)
{
    if (range->end_offset - range->offset >= MIN_RANGE_BYTES)
        g_array_append_val(passes->ranges, *range);
    *range = (struct record_range){offset, offset, UINT64_MAX, 0};
}

static void extend_range(struct passes *passes, struct record_range *range,
                         struct record_range piece)
{
    if (piece.offset != range->end_offset || piece.offset - range->offset >= MAX_RANGE_BYTES)
        start_range(passes, range, piece.offset);
    range->end_offset = piece.end_offset;
    range->earliest = MIN(range->earliest, piece.earliest);
    range->latest = MAX(range->latest, piece.latest);
    passes->earliest = MIN(passes->earliest, piece.earliest);
}

static void note_run(struct passes *passes, struct record_range *range,
                     const struct fxt_slice_run *run)
{
    struct record_range piece = {run->offset, fxt_run_offset(run, run->count), run->earliest,
                                 run->latest};
    extend_range(passes, range, piece);
    if (run->count >= MIN_NOTED_RUN && passes->runs->len < MAX_NOTED_RUNS)
        g_array_append_val(passes->runs, piece);
}

static void note_record(struct passes *passes, struct record_range *range,
                        const struct fxt_record *record, const struct fxt_reader *reader)
{
    struct record_range piece = {fxt_reader_offset(reader), fxt_reader_position(reader),
                                 record->time, record->time};
    enum fxt_event_type type = record->kind == FXT_EVENT ? record->event.type : FXT_EVENT_INSTANT;
    if (type == FXT_EVENT_COMPLETE)
        piece.latest = MAX(record->time, record->event.end_time);
    /* The end event of this slice may be anywhere in the file. */
    if (type == FXT_EVENT_BEGIN || type == FXT_EVENT_ASYNC_BEGIN)
        piece.latest = UINT64_MAX;
    if (fxt_is_on_timeline(record) && type != FXT_EVENT_END && type != FXT_EVENT_ASYNC_END)
        extend_range(passes, range, piece);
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
    struct record_range range = {.earliest = UINT64_MAX};
    GError *failure = NULL;
    if (can_be_reread(passes->path) && !(passes->origin = fxt_reader_reopen(reader, error)))
        return false;
    for (;; passes->size = fxt_reader_position(reader)) {
        struct fxt_slice_run run;
        const struct fxt_record *record;
        if (fxt_reader_next_run(reader, NULL, &run)) {
            note_run(passes, &range, &run);
            pass->run(pass->context, &run);
        } else if ((record = fxt_reader_next(reader, &failure))) {
            note_record(passes, &range, record, reader);
            pass->record(pass->context, record, fxt_reader_offset(reader));
        } else {
            break;
        }
    }
    start_range(passes, &range, 0);
    return succeeded(failure, error);
}

/* Returns the range that covers `offset`, or NULL. `next` only moves forward. */
static const struct record_range *covering(const GArray *ranges, unsigned *next, uint64_t offset)
{
    for (; *next < ranges->len; ++*next) {
        const struct record_range *range = &g_array_index(ranges, struct record_range, *next);
        if (range->end_offset > offset)
            return range->offset <= offset ? range : NULL;
    }
    return NULL;
}

static void skip_unneeded(const struct passes *passes, unsigned *next, struct fxt_reader *reader,
                          const struct pass *pass)
{
    for (const struct record_range *range;
         (range = covering(passes->ranges, next, fxt_reader_position(reader))); ++*next)
        fxt_reader_skip_to(reader,
                           MIN(pass->first_needed(pass->context, range), range->end_offset));
}

/* Visits a run or a record. Returns false at the end. */
static bool revisit(struct fxt_reader *reader, const struct record_range *noted,
                    const struct pass *pass, GError **error)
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
    struct fxt_reader *reader = passes->origin ? fxt_reader_reopen(passes->origin, error)
                                               : fxt_reader_open(passes->path, error);
    if (!reader)
        return false;
    GError *failure = NULL;
    uint64_t position;
    unsigned next_range = 0, next_run = 0, steps = 0;
    do {
        skip_unneeded(passes, &next_range, reader, pass);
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

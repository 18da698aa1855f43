#include "fxt/read/reader.h"

#include <inttypes.h>

#include "fxt/read/decoder.h"
#include "fxt/read/identify.h"
#include "fxt/read/slice_run.h"
#include "fxt/read/window.h"

/* A run is kept short, so that it is still in the processor's cache when it is used. */
enum { MAX_RUN_BYTES = 128 << 10 };

struct fxt_reader {
    struct fxt_window window; /* its failure is held back until the records before it are read */
    struct fxt_identity identity;
    struct fxt_tables tables;
    struct fxt_decoded decoded;

    uint64_t record_offset;
    bool started, finished;

    fxt_problem_handler *handler;
    void *context;
};

G_GNUC_PRINTF(3, 4)
static void report(struct fxt_reader *reader, enum fxt_problem problem, const char *format, ...)
{
    if (!reader->handler)
        return;
    char description[160];
    va_list values;
    va_start(values, format);
    g_vsnprintf(description, sizeof description, format, values);
    va_end(values);
    reader->handler(reader->context, problem, reader->record_offset, description);
}

static void stop_reading(struct fxt_reader *reader, const char *reason)
{
    g_clear_error(&reader->window.failure);
    g_set_error(&reader->window.failure, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                "%s: cannot read past offset %" PRIu64 ": %s",
                fxt_source_name(reader->window.source), reader->record_offset, reason);
    reader->finished = true;
}

static struct fxt_reader *reader_of(struct fxt_source *source, GError **error)
{
    if (!source)
        return NULL;
    struct fxt_reader *reader = g_new0(struct fxt_reader, 1);
    fxt_window_init(&reader->window, source);
    fxt_tables_init(&reader->tables);

    fxt_window_has(&reader->window, FXT_IDENTIFY_BYTES);
    reader->identity = fxt_identify(fxt_window_words(&reader->window),
                                    MIN(fxt_window_size(&reader->window), FXT_IDENTIFY_BYTES));
    if (reader->identity.has_damaged_magic)
        *fxt_window_words(&reader->window) = FXT_MAGIC_WORD;
    if (!reader->identity.other)
        return reader;
    if (reader->window.failure)
        g_propagate_error(error, g_steal_pointer(&reader->window.failure));
    else
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "%s is not an FXT trace: %s seems to be %s", fxt_source_name(source),
                    fxt_source_gzip_members(source) ? "what it holds in gzip" : "it",
                    reader->identity.other);
    fxt_reader_close(reader);
    return NULL;
}

struct fxt_reader *fxt_reader_open(const char *path, GError **error)
{
    return reader_of(fxt_source_open(path, error), error);
}

struct fxt_reader *fxt_reader_reopen(const struct fxt_reader *reader, GError **error)
{
    return reader_of(fxt_source_reopen(reader->window.source, error), error);
}

void fxt_reader_close(struct fxt_reader *reader)
{
    if (!reader)
        return;
    fxt_window_clear(&reader->window);
    fxt_tables_clear(&reader->tables);
    g_free(reader);
}

void fxt_reader_on_problem(struct fxt_reader *reader, fxt_problem_handler *handler, void *context)
{
    reader->handler = handler;
    reader->context = context;
}

void *fxt_reader_problem_context(const struct fxt_reader *reader)
{
    return reader->context;
}

void fxt_reader_on_progress(struct fxt_reader *reader, void (*handler)(double share))
{
    reader->window.progress_handler = handler;
}

static void reach_end(struct fxt_reader *reader, bool inside_record)
{
    reader->finished = true;
    if (reader->window.failure)
        return;
    if (inside_record)
        report(reader, FXT_PROBLEM_TRUNCATED, "the file is cut off inside a record");
    else if (fxt_source_is_truncated(reader->window.source))
        report(reader, FXT_PROBLEM_TRUNCATED, "the file is cut off inside its gzip stream");
}

static void skip_zero_words(struct fxt_reader *reader)
{
    uint64_t count = 0;
    for (; fxt_window_has(&reader->window, FXT_WORD) && *fxt_window_words(&reader->window) == 0;
         count++)
        reader->window.next += FXT_WORD;
    report(reader, FXT_PROBLEM_ZERO_WORDS, "%" PRIu64 " zero word%s where a record should start",
           count, count == 1 ? "" : "s");
}

static void skip_huge_record(struct fxt_reader *reader, size_t bytes)
{
    if (!fxt_window_discard(&reader->window, bytes))
        reach_end(reader, true);
    else
        report(reader, FXT_PROBLEM_MALFORMED, "skipped a record of %zu bytes: the limit is %d MiB",
               bytes, FXT_READER_MAX_RECORD_BYTES >> 20);
}

/* Makes sure that the next record is whole in the buffer, and returns its size in words. Returns 0
 * if it met padding, damage or the end instead, which it has then handled. */
static size_t frame_record(struct fxt_reader *reader)
{
    reader->record_offset = fxt_reader_position(reader);
    if (!fxt_window_has(&reader->window, FXT_WORD)) {
        reach_end(reader, fxt_window_size(&reader->window) > 0);
        return 0;
    }
    uint64_t header = *fxt_window_words(&reader->window);
    size_t words = fxt_record_words(reader->identity.swapped ? GUINT64_SWAP_LE_BE(header) : header);
    if (header == 0)
        skip_zero_words(reader);
    else if (words == 0)
        stop_reading(reader, "the record there states a size of zero");
    else if (words * FXT_WORD > FXT_READER_MAX_RECORD_BYTES)
        skip_huge_record(reader, words * FXT_WORD);
    else if (!fxt_window_has(&reader->window, words * FXT_WORD))
        reach_end(reader, true);
    else
        return words;
    return 0;
}

static void update_tables(struct fxt_reader *reader, const struct fxt_record *record)
{
    if (!fxt_tables_update(&reader->tables, record))
        report(reader, FXT_PROBLEM_REFERENCE, "provider %" PRIu32 " was never introduced",
               record->provider);
    if (reader->tables.bytes > FXT_READER_MAX_TABLE_BYTES)
        stop_reading(reader, "its string tables take more than the limit of 1 GiB");
}

static bool decode_record(struct fxt_reader *reader, size_t words)
{
    struct fxt_decoded *decoded = &reader->decoded;
    fxt_decode(fxt_window_words(&reader->window), words, reader->identity.swapped,
               reader->tables.current, decoded);
    reader->window.next += words * FXT_WORD;
    if (decoded->malformed) {
        report(reader, FXT_PROBLEM_MALFORMED, "skipped a malformed record: %s", decoded->malformed);
        return false;
    }
    if (decoded->undefined_string)
        report(reader, FXT_PROBLEM_REFERENCE, "string %u is used but not defined",
               decoded->undefined_string);
    if (decoded->undefined_thread)
        report(reader, FXT_PROBLEM_REFERENCE, "thread index %u is used but not defined",
               decoded->undefined_thread);
    if (decoded->record.kind != FXT_EVENT)
        update_tables(reader, &decoded->record);
    return true;
}

const struct fxt_record *fxt_reader_next(struct fxt_reader *reader, GError **error)
{
    if (!reader->started && !reader->identity.has_magic)
        report(reader, FXT_PROBLEM_NO_MAGIC, "the magic record is %s",
               reader->identity.has_damaged_magic ? "damaged" : "missing");
    reader->started = true;
    while (!reader->finished) {
        size_t words = frame_record(reader);
        if (words > 0 && decode_record(reader, words))
            return &reader->decoded.record;
    }
    if (reader->window.failure)
        g_propagate_error(error, g_steal_pointer(&reader->window.failure));
    return NULL;
}

bool fxt_reader_next_run(struct fxt_reader *reader, const struct fxt_known_run *known,
                         struct fxt_slice_run *run)
{
    run->offset = fxt_reader_position(reader);
    if (reader->finished || reader->identity.swapped ||
        !fxt_find_slice_run(fxt_window_words(&reader->window),
                            MIN(fxt_window_size(&reader->window), MAX_RUN_BYTES) / FXT_WORD,
                            reader->tables.current, known, run))
        return false;
    reader->record_offset = run->offset;
    reader->window.next += run->count * run->stride * FXT_WORD;
    return true;
}

uint64_t fxt_reader_position(const struct fxt_reader *reader)
{
    return fxt_window_offset(&reader->window);
}

void fxt_reader_skip_to(struct fxt_reader *reader, uint64_t offset)
{
    uint64_t position = fxt_reader_position(reader);
    if (offset > position && !fxt_window_seek(&reader->window, offset - position))
        reach_end(reader, true);
}

struct fxt_storage fxt_reader_storage(const struct fxt_reader *reader)
{
    return (struct fxt_storage){reader->identity.swapped,
                                fxt_source_gzip_members(reader->window.source)};
}

uint64_t fxt_reader_offset(const struct fxt_reader *reader)
{
    return reader->record_offset;
}

unsigned fxt_reader_skipped_arguments(const struct fxt_reader *reader)
{
    return reader->decoded.skipped_arguments;
}

double fxt_reader_progress(const struct fxt_reader *reader)
{
    return reader->window.progress;
}

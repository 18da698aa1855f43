#include "fxt/reader.h"

#include <inttypes.h>

#include "fxt/decoder.h"
#include "fxt/identify.h"
#include "fxt/slice_run.h"
#include "fxt/source.h"

/* Small enough to stay in the processor's cache between the kernel's copy and the decoder. */
enum { BUFFER_BYTES = 128 * 1024 };

struct fxt_reader {
    struct fxt_source *source;
    struct fxt_identity identity;
    struct fxt_tables tables;
    struct fxt_decoded decoded;

    uint64_t *buffer;
    size_t capacity, filled, next; /* in bytes */
    uint64_t buffer_offset;        /* of the buffer's start, in the stream */
    uint64_t record_offset;
    bool started, drained, finished;
    GError *failure; /* held back until the records before it have been read */

    fxt_problem_handler *handler;
    void *context;
    void (*progress_handler)(double share);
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

static void give_up(struct fxt_reader *reader, const char *reason)
{
    g_clear_error(&reader->failure);
    g_set_error(&reader->failure, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                "%s: cannot read past offset %" PRIu64 ": %s", fxt_source_name(reader->source),
                reader->record_offset, reason);
    reader->finished = true;
}

static size_t available(const struct fxt_reader *reader)
{
    return reader->filled - reader->next;
}

static uint64_t *next_word(const struct fxt_reader *reader)
{
    return reader->buffer + reader->next / FXT_WORD;
}

static bool refill(struct fxt_reader *reader, size_t wanted)
{
    memmove(reader->buffer, next_word(reader), available(reader));
    reader->buffer_offset += reader->next;
    reader->filled -= reader->next;
    reader->next = 0;
    while (reader->filled < wanted && !reader->drained) {
        /* The buffer grows with the data that arrives, not with what a header claims. */
        if (reader->filled == reader->capacity) {
            reader->capacity = MIN(2 * reader->capacity, wanted);
            reader->buffer = g_realloc(reader->buffer, reader->capacity);
        }
        ssize_t count = fxt_source_read(reader->source, (char *)reader->buffer + reader->filled,
                                        reader->capacity - reader->filled, &reader->failure);
        if (count > 0)
            reader->filled += (size_t)count;
        else
            reader->drained = true;
    }
    if (reader->progress_handler)
        reader->progress_handler(fxt_reader_progress(reader));
    return reader->filled >= wanted;
}

static bool have(struct fxt_reader *reader, size_t bytes)
{
    return available(reader) >= bytes || refill(reader, bytes);
}

struct fxt_reader *fxt_reader_open(const char *path, GError **error)
{
    struct fxt_source *source = fxt_source_open(path, error);
    if (!source)
        return NULL;
    struct fxt_reader *reader = g_new0(struct fxt_reader, 1);
    reader->source = source;
    reader->capacity = BUFFER_BYTES;
    reader->buffer = g_malloc(BUFFER_BYTES);
    fxt_tables_init(&reader->tables);

    have(reader, FXT_IDENTIFY_BYTES);
    reader->identity = fxt_identify(reader->buffer, MIN(reader->filled, FXT_IDENTIFY_BYTES));
    if (!reader->identity.other)
        return reader;
    if (reader->failure)
        g_propagate_error(error, g_steal_pointer(&reader->failure));
    else
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "%s is not an FXT trace: %s seems to be %s", fxt_source_name(source),
                    fxt_source_gzip_members(source) ? "what it holds in gzip" : "it",
                    reader->identity.other);
    fxt_reader_close(reader);
    return NULL;
}

void fxt_reader_close(struct fxt_reader *reader)
{
    if (!reader)
        return;
    fxt_source_close(reader->source);
    fxt_tables_clear(&reader->tables);
    g_clear_error(&reader->failure);
    g_free(reader->buffer);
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
    reader->progress_handler = handler;
}

static void reach_end(struct fxt_reader *reader, bool inside_record)
{
    reader->finished = true;
    if (reader->failure)
        return;
    if (inside_record)
        report(reader, FXT_PROBLEM_TRUNCATED, "the file is cut off inside a record");
    else if (fxt_source_was_cut(reader->source))
        report(reader, FXT_PROBLEM_TRUNCATED, "the file is cut off inside its gzip stream");
}

static void skip_zero_words(struct fxt_reader *reader)
{
    uint64_t count = 0;
    for (; have(reader, FXT_WORD) && *next_word(reader) == 0; count++)
        reader->next += FXT_WORD;
    report(reader, FXT_PROBLEM_ZERO_WORDS, "%" PRIu64 " zero word%s where a record should start",
           count, count == 1 ? "" : "s");
}

static bool discard(struct fxt_reader *reader, uint64_t bytes)
{
    for (uint64_t step; bytes > 0; bytes -= step) {
        step = MIN(bytes, BUFFER_BYTES);
        if (!have(reader, step)) {
            reach_end(reader, true);
            return false;
        }
        reader->next += step;
    }
    return true;
}

static void skip_huge_record(struct fxt_reader *reader, size_t bytes)
{
    if (discard(reader, bytes))
        report(reader, FXT_PROBLEM_MALFORMED, "skipped a record of %zu bytes: the limit is %d MiB",
               bytes, FXT_READER_MAX_RECORD_BYTES >> 20);
}

/* The size in words of the whole record that is next in the buffer, or 0 if something else was
 * there and has been dealt with. */
static size_t frame_record(struct fxt_reader *reader)
{
    reader->record_offset = fxt_reader_position(reader);
    if (!have(reader, FXT_WORD)) {
        reach_end(reader, available(reader) > 0);
        return 0;
    }
    uint64_t header = *next_word(reader);
    size_t words = fxt_record_words(reader->identity.swapped ? GUINT64_SWAP_LE_BE(header) : header);
    if (header == 0)
        skip_zero_words(reader);
    else if (words == 0)
        give_up(reader, "the record there states a size of zero");
    else if (words * FXT_WORD > FXT_READER_MAX_RECORD_BYTES)
        skip_huge_record(reader, words * FXT_WORD);
    else if (!have(reader, words * FXT_WORD))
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
        give_up(reader, "its string tables take more than the limit of 1 GiB");
}

static bool decode_record(struct fxt_reader *reader, size_t words)
{
    struct fxt_decoded *decoded = &reader->decoded;
    fxt_decode(next_word(reader), words, reader->identity.swapped, reader->tables.current, decoded);
    reader->next += words * FXT_WORD;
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
        report(reader, FXT_PROBLEM_NO_MAGIC, "the magic record is missing");
    reader->started = true;
    while (!reader->finished) {
        size_t words = frame_record(reader);
        if (words > 0 && decode_record(reader, words))
            return &reader->decoded.record;
    }
    if (reader->failure)
        g_propagate_error(error, g_steal_pointer(&reader->failure));
    return NULL;
}

bool fxt_reader_next_run(struct fxt_reader *reader, const struct fxt_known_run *known,
                         struct fxt_slice_run *run)
{
    run->offset = fxt_reader_position(reader);
    if (reader->finished || reader->identity.swapped ||
        !fxt_find_slice_run(next_word(reader), available(reader) / FXT_WORD, reader->tables.current,
                            known, run))
        return false;
    reader->record_offset = run->offset;
    reader->next += run->count * run->stride * FXT_WORD;
    return true;
}

uint64_t fxt_reader_position(const struct fxt_reader *reader)
{
    return reader->buffer_offset + reader->next;
}

void fxt_reader_skip_to(struct fxt_reader *reader, uint64_t offset)
{
    uint64_t position = fxt_reader_position(reader);
    if (offset <= position)
        return;
    uint64_t distance = offset - position;
    if (distance > available(reader) &&
        fxt_source_seek(reader->source, distance - available(reader))) {
        reader->buffer_offset = offset;
        reader->next = reader->filled = 0;
    } else {
        discard(reader, distance);
    }
}

struct fxt_storage fxt_reader_storage(const struct fxt_reader *reader)
{
    return (struct fxt_storage){reader->identity.swapped, fxt_source_gzip_members(reader->source)};
}

uint64_t fxt_reader_offset(const struct fxt_reader *reader)
{
    return reader->record_offset;
}

double fxt_reader_progress(const struct fxt_reader *reader)
{
    return fxt_source_progress(reader->source);
}

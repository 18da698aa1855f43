#include "fxt/write/writer.h"

#include <errno.h>

#include "fxt/fields.h"
#include "fxt/write/encoder.h"
#include "fxt/write/interner.h"
#include "fxt/write/write_behind.h"

enum { BLOB_CHUNK_BYTES = FXT_MAX_RECORD_BYTES - FXT_WORD };

/* No template has this epoch, so it makes the next slice take the slow path. */
#define NO_EPOCH UINT64_MAX

struct fxt_writer {
    struct fxt_slice_cursor cursor; /* the position for all records, not only slices */
    struct fxt_thread slice_thread; /* that of the last slice */

    struct fxt_write_behind *behind;
    struct fxt_buffer *buffer;
    uint64_t flushed_bytes;
    GHashTable *providers; /* from each id written to its interner, or NULL once retired */
    struct fxt_interner *interner;
    struct fxt_interner *unnamed; /* for records written before any provider is selected */
    uint32_t provider;

    uint64_t scratch[FXT_MAX_RECORD_WORDS]; /* never cleared: few traces touch all its pages */
};

static size_t buffered_words(const struct fxt_writer *writer)
{
    return (size_t)(writer->cursor.next - writer->buffer->words);
}

bool fxt_is_out_of_space(int failure)
{
    return failure == -ENOSPC || failure == -EDQUOT || failure == -EFBIG;
}

static void swap_buffer(struct fxt_writer *writer)
{
    if (writer->buffer) {
        writer->buffer->count = buffered_words(writer);
        writer->buffer->provider = writer->provider;
        writer->flushed_bytes += writer->buffer->count * FXT_WORD;
    }
    writer->buffer = fxt_write_behind_swap(writer->behind, writer->buffer);
    writer->cursor.next = writer->buffer->words;
    writer->cursor.last = writer->buffer->words + FXT_BUFFER_WORDS - FXT_SLICE_WORDS;
}

int fxt_writer_flush(struct fxt_writer *writer)
{
    swap_buffer(writer);
    return fxt_write_behind_wait(writer->behind);
}

static void reserve(struct fxt_writer *writer, size_t words)
{
    if (buffered_words(writer) + words > FXT_BUFFER_WORDS)
        swap_buffer(writer);
}

/* Writes a record that refers to no table. */
static void append(struct fxt_writer *writer, const struct fxt_record *record)
{
    reserve(writer, FXT_MAX_RECORD_WORDS);
    writer->cursor.next += fxt_encode(record, NULL, writer->cursor.next, FXT_MAX_RECORD_WORDS);
}

/* Returns `string` as valid UTF-8 of at most `limit` bytes. If that takes a copy, the caller frees
 * `*copy`. */
static struct fxt_string fit_text(struct fxt_string string, size_t limit, char **copy)
{
    enum { LONGEST_CHARACTER = 4 };
    size_t examined = MIN(string.length, limit + LONGEST_CHARACTER);
    if (examined > 0 && !g_utf8_validate_len(string.text, examined, NULL)) {
        *copy = g_utf8_make_valid(string.text, (gssize)examined);
        string = fxt_string(*copy);
    }
    if (string.length > limit)
        string.length =
            (size_t)(g_utf8_find_prev_char(string.text, string.text + limit + 1) - string.text);
    return string;
}

static void append_named(struct fxt_writer *writer, struct fxt_record *record, size_t limit)
{
    g_autofree char *copy = NULL;
    record->name = fit_text(record->name, limit, &copy);
    append(writer, record);
}

static unsigned index_string(void *context, struct fxt_string string)
{
    struct fxt_writer *writer = context;
    bool is_new;
    unsigned index = string.length ? fxt_intern_string(writer->interner, string, &is_new) : 0;
    if (index && is_new)
        append_named(writer,
                     &(struct fxt_record){.kind = FXT_STRING, .index = index, .name = string},
                     FXT_MAX_STRING_BYTES);
    return index;
}

static unsigned index_thread(void *context, struct fxt_thread thread)
{
    struct fxt_writer *writer = context;
    bool is_new;
    unsigned index = fxt_intern_thread(writer->interner, thread, &is_new);
    if (is_new)
        append(writer, &(struct fxt_record){.kind = FXT_THREAD, .index = index, .thread = thread});
    return index;
}

struct fxt_writer *fxt_writer_new(int fd)
{
    struct fxt_writer *writer = g_new(struct fxt_writer, 1);
    memset(writer, 0, offsetof(struct fxt_writer, scratch));
    writer->behind = fxt_write_behind_new(fd);
    writer->cursor.epoch = NO_EPOCH;
    swap_buffer(writer);
    writer->providers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)fxt_interner_free);
    writer->interner = writer->unnamed = fxt_interner_new();
    append(writer, &(struct fxt_record){.kind = FXT_MAGIC});
    return writer;
}

int fxt_writer_close(struct fxt_writer *writer)
{
    int result = fxt_writer_flush(writer);
    fxt_write_behind_free(writer->behind);
    g_hash_table_destroy(writer->providers);
    fxt_interner_free(writer->unnamed);
    g_free(writer);
    return result;
}

uint64_t fxt_writer_size(const struct fxt_writer *writer)
{
    return writer->flushed_bytes + buffered_words(writer) * FXT_WORD;
}

void fxt_writer_select_provider(struct fxt_writer *writer, uint32_t id, struct fxt_string name)
{
    if (id == writer->provider && writer->interner != writer->unnamed)
        return;
    void *interner = NULL;
    if (g_hash_table_lookup_extended(writer->providers, GUINT_TO_POINTER(id), NULL, &interner)) {
        append(writer, &(struct fxt_record){.kind = FXT_PROVIDER_SECTION, .provider = id});
    } else {
        append_named(writer,
                     &(struct fxt_record){.kind = FXT_PROVIDER_INFO, .provider = id, .name = name},
                     fxt_field_max(FXT_PROVIDER_NAME_LENGTH));
        append(writer,
               &(struct fxt_record){.kind = FXT_INITIALIZATION, .ticks_per_second = NS_PER_SECOND});
    }
    if (!interner) {
        interner = fxt_interner_new();
        g_hash_table_insert(writer->providers, GUINT_TO_POINTER(id), interner);
    }
    writer->provider = id;
    writer->interner = interner;
    writer->cursor.epoch = NO_EPOCH;
}

void fxt_writer_retire_provider(struct fxt_writer *writer, uint32_t id)
{
    struct fxt_interner *interner = g_hash_table_lookup(writer->providers, GUINT_TO_POINTER(id));
    if (!interner)
        return;
    if (interner == writer->interner) {
        /* If the provider does write again, an empty table makes it define every string again. */
        fxt_interner_free(writer->unnamed);
        writer->interner = writer->unnamed = fxt_interner_new();
        writer->cursor.epoch = NO_EPOCH;
    }
    g_hash_table_insert(writer->providers, GUINT_TO_POINTER(id), NULL);
}

/* Returns false, having written at most some table entries, if the record does not fit. */
static bool append_indexed(struct fxt_writer *writer, const struct fxt_record *record)
{
    const struct fxt_indexer indexer = {index_string, index_thread, writer};
    fxt_interner_make_room(writer->interner);
    writer->cursor.epoch = NO_EPOCH;
    size_t words = fxt_encode(record, &indexer, writer->scratch, FXT_MAX_RECORD_WORDS);
    reserve(writer, words);
    memcpy(writer->cursor.next, writer->scratch, words * FXT_WORD);
    writer->cursor.next += words;
    return words > 0;
}

static void write_blob(struct fxt_writer *writer, struct fxt_string name, unsigned type,
                       struct fxt_bytes payload)
{
    struct fxt_record chunk = {.kind = FXT_BLOB, .name = name, .blob.type = type};
    for (; payload.size > BLOB_CHUNK_BYTES; payload.size -= BLOB_CHUNK_BYTES) {
        chunk.blob.payload = (struct fxt_bytes){payload.data, BLOB_CHUNK_BYTES};
        append_indexed(writer, &chunk);
        payload.data = (const char *)payload.data + BLOB_CHUNK_BYTES;
    }
    chunk.blob.payload = payload;
    append_indexed(writer, &chunk);
}

/* Cuts whatever the format has no room for. Strings in the table were cut when defined. */
static void write_shortened(struct fxt_writer *writer, struct fxt_record record)
{
    g_autofree char *copy = NULL;
    if (record.kind == FXT_LOG) {
        record.message = fit_text(record.message, FXT_MAX_STRING_BYTES, &copy);
    } else if (record.kind == FXT_MODULE) {
        record.name = fit_text(record.name, fxt_field_max(FXT_MODULE_NAME_LENGTH), &copy);
        record.module.build_id.size =
            MIN(record.module.build_id.size, fxt_field_max(FXT_MODULE_BUILD_ID_SIZE));
    } else if (record.kind == FXT_BACKTRACE) {
        record.backtrace.count = MIN(record.backtrace.count, fxt_field_max(FXT_BACKTRACE_FRAMES));
    }
    struct fxt_argument arguments[FXT_MAX_ARGUMENTS];
    size_t room = FXT_MAX_STRING_BYTES;
    record.argument_count = MIN(record.argument_count, FXT_MAX_ARGUMENTS);
    for (unsigned i = 0; i < record.argument_count; i++) {
        arguments[i] = record.arguments[i];
        if (arguments[i].type == FXT_ARGUMENT_BLOB) {
            arguments[i].blob.size = MIN(arguments[i].blob.size, room);
            room -= arguments[i].blob.size;
        }
    }
    record.arguments = arguments;
    append_indexed(writer, &record);
}

void fxt_write(struct fxt_writer *writer, const struct fxt_record *record)
{
    switch (record->kind) {
    case FXT_MAGIC:
    case FXT_INITIALIZATION:
    case FXT_STRING:
    case FXT_THREAD:
        break;
    case FXT_PROVIDER_INFO:
    case FXT_PROVIDER_SECTION:
        fxt_writer_select_provider(writer, record->provider, record->name);
        break;
    case FXT_BLOB:
        write_blob(writer, record->name, record->blob.type, record->blob.payload);
        break;
    case FXT_LARGE_BLOB:
        if (!append_indexed(writer, record))
            write_blob(writer, record->name, FXT_BLOB_DATA, record->blob.payload);
        break;
    case FXT_LOG:
    case FXT_MODULE:
        write_shortened(writer, *record);
        break;
    default:
        if (!append_indexed(writer, record))
            write_shortened(writer, *record);
    }
}

static void cache_indexes(struct fxt_writer *writer, struct fxt_slice_template *slice)
{
    bool has_argument = slice->argument_value.length > 0;
    uint64_t header = FXT_TYPE_EVENT | fxt_put(FXT_RECORD_WORDS, FXT_SLICE_WORDS - !has_argument) |
                      fxt_put(FXT_EVENT_TYPE, FXT_EVENT_COMPLETE) |
                      fxt_put(FXT_EVENT_ARGUMENTS, has_argument);
    header |= fxt_put(FXT_EVENT_CATEGORY, index_string(writer, slice->category));
    header |= fxt_put(FXT_EVENT_NAME, index_string(writer, slice->name));
    uint64_t argument = 0;
    if (has_argument) {
        argument = FXT_ARGUMENT_STRING | fxt_put(FXT_ARGUMENT_WORDS, 1);
        argument |= fxt_put(FXT_ARGUMENT_NAME, index_string(writer, slice->argument_name));
        argument |= fxt_put(FXT_ARGUMENT_TEXT, index_string(writer, slice->argument_value));
    }
    slice->cache.epoch = fxt_interner_epoch(writer->interner);
    slice->cache.header = header;
    slice->cache.argument = argument;
}

G_GNUC_NO_INLINE
static void write_slice_slowly(struct fxt_writer *writer, struct fxt_thread thread,
                               struct fxt_slice_template *slice, uint64_t start, uint64_t end)
{
    fxt_interner_make_room(writer->interner);
    writer->cursor.epoch = fxt_interner_epoch(writer->interner);
    if (slice->cache.epoch != writer->cursor.epoch)
        cache_indexes(writer, slice);
    writer->slice_thread = thread;
    writer->cursor.thread_field = fxt_put(FXT_EVENT_THREAD, index_thread(writer, thread));
    reserve(writer, FXT_SLICE_WORDS);
    fxt_cursor_try_slice(&writer->cursor, slice, start, end);
}

void fxt_write_slice(struct fxt_writer *writer, struct fxt_thread thread,
                     struct fxt_slice_template *slice, uint64_t start, uint64_t end)
{
    if (G_UNLIKELY(!fxt_same_thread(thread, writer->slice_thread) ||
                   !fxt_cursor_try_slice(&writer->cursor, slice, start, end)))
        write_slice_slowly(writer, thread, slice, start, end);
}

struct fxt_slice_cursor fxt_writer_lend_cursor(struct fxt_writer *writer, struct fxt_thread thread)
{
    if (!fxt_same_thread(thread, writer->slice_thread))
        writer->cursor.epoch = NO_EPOCH;
    return writer->cursor;
}

void fxt_writer_return_cursor(struct fxt_writer *writer, struct fxt_slice_cursor cursor)
{
    writer->cursor.next = cursor.next;
}

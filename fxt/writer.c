#include "fxt/writer.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "fxt/encoder.h"
#include "fxt/fields.h"
#include "fxt/interner.h"

enum {
    BUFFER_WORDS = 32 * 1024,
    SLICE_WORDS = 4,
    BLOB_CHUNK_BYTES = FXT_MAX_RECORD_BYTES - FXT_WORD,
};

/* What a slice template's cache holds. */
enum { CACHED_EPOCH, CACHED_HEADER, CACHED_ARGUMENT };

struct fxt_writer {
    uint64_t *next;
    /* The string table and thread of the last slice; epoch 0 sends the next one the slow way. */
    uint64_t slice_epoch;
    struct fxt_thread slice_thread;
    uint64_t slice_thread_field;

    int fd, failure;
    uint64_t flushed_bytes;
    GHashTable *providers; /* every id introduced, to its interner, or to NULL once retired */
    struct fxt_interner *interner;
    struct fxt_interner *unnamed; /* for records written before any provider is selected */
    uint32_t provider;

    /* Never cleared: a small trace touches only the first page of each. */
    uint64_t scratch[FXT_MAX_RECORD_WORDS];
    uint64_t buffer[BUFFER_WORDS];
};

static size_t buffered_words(const struct fxt_writer *writer)
{
    return (size_t)(writer->next - writer->buffer);
}

bool fxt_is_lack_of_room(int failure)
{
    return failure == -ENOSPC || failure == -EDQUOT || failure == -EFBIG;
}

/* Takes back the record that a full disk has torn, and ends the file with the format's own word for
 * dropped records. `written` bytes of the buffer are in the file. */
static void end_at_whole_record(const struct fxt_writer *writer, size_t written)
{
    const struct fxt_record loss = {.kind = FXT_PROVIDER_EVENT,
                                    .provider = writer->provider,
                                    .provider_event = FXT_PROVIDER_BUFFER_FILLED};
    size_t whole = 0;
    uint64_t word;

    while ((whole + fxt_record_words(writer->buffer[whole]) + 1) * FXT_WORD <= written)
        whole += fxt_record_words(writer->buffer[whole]);
    const off_t end = lseek(writer->fd, (off_t)(whole * FXT_WORD) - (off_t)written, SEEK_CUR);
    if (end > 0 && fxt_encode(&loss, NULL, &word, 1) == 1)
        (void)!ftruncate(writer->fd,
                         write(writer->fd, &word, FXT_WORD) == FXT_WORD ? end + FXT_WORD : end);
}

int fxt_writer_flush(struct fxt_writer *writer)
{
    const char *bytes = (const char *)writer->buffer;
    size_t size = buffered_words(writer) * FXT_WORD;
    for (size_t done = 0; done < size && !writer->failure;) {
        ssize_t count = write(writer->fd, bytes + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = writer->fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            writer->failure = -errno;
        if (fxt_is_lack_of_room(writer->failure))
            end_at_whole_record(writer, done);
    }
    writer->flushed_bytes += size;
    writer->next = writer->buffer;
    return writer->failure;
}

static void reserve(struct fxt_writer *writer, size_t words)
{
    if (buffered_words(writer) + words > BUFFER_WORDS)
        fxt_writer_flush(writer);
}

/* For records that refer to no table. */
static void append(struct fxt_writer *writer, const struct fxt_record *record)
{
    reserve(writer, FXT_MAX_RECORD_WORDS);
    writer->next += fxt_encode(record, NULL, writer->next, FXT_MAX_RECORD_WORDS);
}

/* Valid UTF-8 of at most `limit` bytes. If that takes a copy, the caller frees `*copy`. */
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
    writer->fd = fd;
    writer->next = writer->buffer;
    writer->providers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)fxt_interner_free);
    writer->interner = writer->unnamed = fxt_interner_new();
    append(writer, &(struct fxt_record){.kind = FXT_MAGIC});
    return writer;
}

int fxt_writer_close(struct fxt_writer *writer)
{
    int result = fxt_writer_flush(writer);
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
        append(writer, &(struct fxt_record){.kind = FXT_INITIALIZATION,
                                            .ticks_per_second = FXT_NANOSECONDS_PER_SECOND});
    }
    if (!interner) {
        interner = fxt_interner_new();
        g_hash_table_insert(writer->providers, GUINT_TO_POINTER(id), interner);
    }
    writer->provider = id;
    writer->interner = interner;
    writer->slice_epoch = 0;
}

void fxt_writer_retire_provider(struct fxt_writer *writer, uint32_t id)
{
    struct fxt_interner *interner = g_hash_table_lookup(writer->providers, GUINT_TO_POINTER(id));
    if (!interner)
        return;
    if (interner == writer->interner) {
        /* Should it write again after all, an empty table defines everything anew. */
        fxt_interner_free(writer->unnamed);
        writer->interner = writer->unnamed = fxt_interner_new();
        writer->slice_epoch = 0;
    }
    g_hash_table_insert(writer->providers, GUINT_TO_POINTER(id), NULL);
}

/* Returns false, having written at most some table entries, if the record does not fit. */
static bool append_indexed(struct fxt_writer *writer, const struct fxt_record *record)
{
    const struct fxt_indexer indexer = {index_string, index_thread, writer};
    fxt_interner_make_room(writer->interner);
    writer->slice_epoch = 0;
    size_t words = fxt_encode(record, &indexer, writer->scratch, FXT_MAX_RECORD_WORDS);
    reserve(writer, words);
    memcpy(writer->next, writer->scratch, words * FXT_WORD);
    writer->next += words;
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
    uint64_t header = FXT_TYPE_EVENT | fxt_put(FXT_RECORD_WORDS, SLICE_WORDS - !has_argument) |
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
    slice->cache[CACHED_EPOCH] = writer->interner->epoch;
    slice->cache[CACHED_HEADER] = header;
    slice->cache[CACHED_ARGUMENT] = argument;
}

static inline void append_slice(struct fxt_writer *writer, const struct fxt_slice_template *slice,
                                uint64_t start, uint64_t end)
{
    uint64_t argument = slice->cache[CACHED_ARGUMENT];
    uint64_t *words = writer->next, *last = words + (argument ? 3 : 2);
    words[0] = slice->cache[CACHED_HEADER] | writer->slice_thread_field;
    words[1] = start;
    words[2] = argument;
    *last = end;
    writer->next = last + 1;
}

G_GNUC_NO_INLINE
static void write_slice_slowly(struct fxt_writer *writer, struct fxt_thread thread,
                               struct fxt_slice_template *slice, uint64_t start, uint64_t end)
{
    fxt_interner_make_room(writer->interner);
    if (slice->cache[CACHED_EPOCH] != writer->interner->epoch)
        cache_indexes(writer, slice);
    writer->slice_epoch = writer->interner->epoch;
    writer->slice_thread = thread;
    writer->slice_thread_field = fxt_put(FXT_EVENT_THREAD, index_thread(writer, thread));
    reserve(writer, SLICE_WORDS);
    append_slice(writer, slice, start, end);
}

void fxt_write_slice(struct fxt_writer *writer, struct fxt_thread thread,
                     struct fxt_slice_template *slice, uint64_t start, uint64_t end)
{
    if (G_LIKELY(slice->cache[CACHED_EPOCH] == writer->slice_epoch && writer->slice_epoch != 0 &&
                 fxt_same_thread(thread, writer->slice_thread) &&
                 writer->next <= writer->buffer + BUFFER_WORDS - SLICE_WORDS))
        append_slice(writer, slice, start, end);
    else
        write_slice_slowly(writer, thread, slice, start, end);
}

#include "fxt/write/encoder.h"

#include "fxt/fields.h"

/* Each encode_ function appends a record's body and returns its header, without the size field. */
struct record_encoder {
    uint64_t *words;
    size_t used, capacity;
    const struct fxt_indexer *indexer;
    bool overflowed;
};

static void put_bytes(struct record_encoder *encoder, const void *data, size_t size)
{
    size_t count = fxt_words_for(size);
    if (count > encoder->capacity - encoder->used) {
        encoder->overflowed = true;
    } else if (count > 0) {
        encoder->words[encoder->used + count - 1] = 0;
        memcpy(encoder->words + encoder->used, data, size);
        encoder->used += count;
    }
}

static void put_word(struct record_encoder *encoder, uint64_t word)
{
    put_bytes(encoder, &word, sizeof word);
}

/* Encodes a size or a count. One that does not fit would make the record unreadable, so unlike
 * other values it is an overflow. */
static uint64_t size_field(struct record_encoder *encoder, enum fxt_field field, size_t size)
{
    encoder->overflowed |= size > fxt_field_max(field);
    return fxt_put(field, size);
}

static uint64_t put_stream(struct record_encoder *encoder, enum fxt_field length, const void *data,
                           size_t size)
{
    put_bytes(encoder, data, size);
    return size_field(encoder, length, size);
}

static uint64_t put_string(struct record_encoder *encoder, enum fxt_field field,
                           struct fxt_string string)
{
    if (string.length == 0)
        return 0;
    const struct fxt_indexer *indexer = encoder->indexer;
    unsigned index = indexer ? indexer->string(indexer->context, string) : 0;
    if (index)
        return fxt_put(field, index);
    encoder->overflowed |= string.length >= FXT_INLINE_STRING;
    put_bytes(encoder, string.text, string.length);
    return fxt_put(field, FXT_INLINE_STRING | string.length);
}

static uint64_t put_thread(struct record_encoder *encoder, enum fxt_field field,
                           struct fxt_thread thread)
{
    const struct fxt_indexer *indexer = encoder->indexer;
    unsigned index = indexer ? indexer->thread(indexer->context, thread) : FXT_INLINE_THREAD;
    if (index == FXT_INLINE_THREAD) {
        put_word(encoder, thread.pid);
        put_word(encoder, thread.tid);
    }
    return fxt_put(field, index);
}

static uint64_t put_value(struct record_encoder *encoder, const struct fxt_argument *argument)
{
    switch (argument->type) {
    case FXT_ARGUMENT_NULL:
        return 0;
    case FXT_ARGUMENT_INT32:
    case FXT_ARGUMENT_UINT32:
        return fxt_put(FXT_ARGUMENT_VALUE, argument->unsigned_value);
    case FXT_ARGUMENT_BOOL:
        return fxt_put(FXT_ARGUMENT_TRUTH, argument->unsigned_value != 0);
    case FXT_ARGUMENT_STRING:
        return put_string(encoder, FXT_ARGUMENT_TEXT, argument->string);
    case FXT_ARGUMENT_BLOB:
        return put_stream(encoder, FXT_ARGUMENT_VALUE, argument->blob.data, argument->blob.size);
    default:
        put_word(encoder, argument->unsigned_value);
        return 0;
    }
}

static uint64_t put_arguments(struct record_encoder *encoder, enum fxt_field count,
                              const struct fxt_record *record)
{
    for (unsigned i = 0; i < record->argument_count && i < FXT_MAX_ARGUMENTS; i++) {
        const struct fxt_argument *argument = &record->arguments[i];
        size_t start = encoder->used;
        put_word(encoder, 0);
        uint64_t header = fxt_put(FXT_ARGUMENT_TYPE, argument->type);
        header |= put_string(encoder, FXT_ARGUMENT_NAME, argument->name);
        header |= put_value(encoder, argument);
        header |= size_field(encoder, FXT_ARGUMENT_WORDS, encoder->used - start);
        if (!encoder->overflowed)
            encoder->words[start] = header;
    }
    return size_field(encoder, count, record->argument_count);
}

static uint64_t encode_provider(struct record_encoder *encoder, const struct fxt_record *record)
{
    uint64_t header = FXT_TYPE_METADATA | fxt_put(FXT_PROVIDER_ID, record->provider);
    if (record->kind == FXT_PROVIDER_SECTION)
        return header | fxt_put(FXT_METADATA_TYPE, FXT_METADATA_SECTION);
    if (record->kind == FXT_PROVIDER_EVENT)
        return header | fxt_put(FXT_METADATA_TYPE, FXT_METADATA_EVENT) |
               fxt_put(FXT_PROVIDER_EVENT_ID, record->provider_event);
    return header | fxt_put(FXT_METADATA_TYPE, FXT_METADATA_INFO) |
           put_stream(encoder, FXT_PROVIDER_NAME_LENGTH, record->name.text, record->name.length);
}

static uint64_t encode_event(struct record_encoder *encoder, const struct fxt_record *record)
{
    uint64_t header = FXT_TYPE_EVENT | fxt_put(FXT_EVENT_TYPE, record->event.type);
    put_word(encoder, record->time);
    header |= put_thread(encoder, FXT_EVENT_THREAD, record->thread);
    header |= put_string(encoder, FXT_EVENT_CATEGORY, record->category);
    header |= put_string(encoder, FXT_EVENT_NAME, record->name);
    header |= put_arguments(encoder, FXT_EVENT_ARGUMENTS, record);
    if (record->event.type == FXT_EVENT_COMPLETE)
        put_word(encoder, record->event.end_time);
    else if (fxt_event_has_id(record->event.type))
        put_word(encoder, record->event.id);
    return header;
}

static uint64_t encode_blob(struct record_encoder *encoder, const struct fxt_record *record)
{
    const struct fxt_bytes *payload = &record->blob.payload;
    uint64_t header = FXT_TYPE_BLOB | fxt_put(FXT_BLOB_TYPE, record->blob.type);
    header |= put_string(encoder, FXT_BLOB_NAME, record->name);
    return header | put_stream(encoder, FXT_BLOB_SIZE, payload->data, payload->size);
}

static uint64_t encode_object(struct record_encoder *encoder, const struct fxt_record *record)
{
    uint64_t header;
    if (record->kind == FXT_KERNEL_OBJECT) {
        header = FXT_TYPE_KERNEL_OBJECT | fxt_put(FXT_OBJECT_TYPE, record->object.type);
        put_word(encoder, record->object.koid);
    } else {
        header = FXT_TYPE_USERSPACE_OBJECT | fxt_put(FXT_OBJECT_OWNER, FXT_INLINE_THREAD);
        put_word(encoder, record->pointer);
        put_word(encoder, record->thread.pid);
    }
    header |= put_string(encoder, FXT_OBJECT_NAME, record->name);
    return header | put_arguments(encoder, FXT_OBJECT_ARGUMENTS, record);
}

static uint64_t encode_legacy_switch(struct record_encoder *encoder,
                                     const struct fxt_record *record)
{
    uint64_t header =
        FXT_TYPE_SCHEDULING | fxt_put(FXT_LEGACY_CPU, record->context_switch.cpu) |
        fxt_put(FXT_LEGACY_STATE, record->context_switch.outgoing_state) |
        fxt_put(FXT_LEGACY_OUTGOING_PRIORITY, record->context_switch.outgoing_priority) |
        fxt_put(FXT_LEGACY_INCOMING_PRIORITY, record->context_switch.incoming_priority);
    put_word(encoder, record->time);
    header |= put_thread(encoder, FXT_LEGACY_OUTGOING, record->context_switch.outgoing);
    return header | put_thread(encoder, FXT_LEGACY_INCOMING, record->context_switch.incoming);
}

static uint64_t encode_scheduling(struct record_encoder *encoder, const struct fxt_record *record)
{
    uint64_t header = FXT_TYPE_SCHEDULING;
    put_word(encoder, record->time);
    if (record->kind == FXT_SWITCH) {
        header |= fxt_put(FXT_SCHEDULING_TYPE, FXT_SCHEDULING_SWITCH) |
                  fxt_put(FXT_SCHEDULING_CPU, record->context_switch.cpu) |
                  fxt_put(FXT_SCHEDULING_STATE, record->context_switch.outgoing_state);
        put_word(encoder, record->context_switch.outgoing.tid);
        put_word(encoder, record->context_switch.incoming.tid);
    } else {
        header |= fxt_put(FXT_SCHEDULING_TYPE, FXT_SCHEDULING_WAKEUP) |
                  fxt_put(FXT_SCHEDULING_CPU, record->cpu);
        put_word(encoder, record->thread.tid);
    }
    return header | put_arguments(encoder, FXT_SCHEDULING_ARGUMENTS, record);
}

static uint64_t encode_log(struct record_encoder *encoder, const struct fxt_record *record)
{
    put_word(encoder, record->time);
    uint64_t header = FXT_TYPE_LOG | put_thread(encoder, FXT_LOG_THREAD, record->thread);
    return header |
           put_stream(encoder, FXT_LOG_LENGTH, record->message.text, record->message.length);
}

static uint64_t encode_profiler(struct record_encoder *encoder, const struct fxt_record *record)
{
    put_word(encoder, record->time);
    uint64_t header = FXT_TYPE_PROFILER | put_thread(encoder, FXT_PROFILER_THREAD, record->thread);
    if (record->kind == FXT_MODULE) {
        const struct fxt_bytes *id = &record->module.build_id;
        header |=
            fxt_put(FXT_PROFILER_TYPE, FXT_PROFILER_MODULE) |
            fxt_put(FXT_MODULE_ID, record->module.id) |
            put_stream(encoder, FXT_MODULE_NAME_LENGTH, record->name.text, record->name.length);
        return header | put_stream(encoder, FXT_MODULE_BUILD_ID_SIZE, id->data, id->size);
    }
    if (record->kind == FXT_MAPPING) {
        put_word(encoder, record->mapping.start);
        put_word(encoder, record->mapping.length);
        put_word(encoder, record->mapping.vaddr);
        return header | fxt_put(FXT_PROFILER_TYPE, FXT_PROFILER_MAPPING) |
               fxt_put(FXT_MODULE_ID, record->mapping.module_id) |
               fxt_put(FXT_MAPPING_FLAGS, record->mapping.flags);
    }
    put_bytes(encoder, record->backtrace.frames, (size_t)record->backtrace.count * FXT_WORD);
    return header | fxt_put(FXT_PROFILER_TYPE, FXT_PROFILER_BACKTRACE) |
           size_field(encoder, FXT_BACKTRACE_FRAMES, record->backtrace.count);
}

static uint64_t encode_large_blob(struct record_encoder *encoder, const struct fxt_record *record)
{
    put_word(encoder, 0);
    uint64_t layout = put_string(encoder, FXT_LARGE_CATEGORY, record->category);
    layout |= put_string(encoder, FXT_LARGE_NAME, record->name);
    if (record->blob.has_metadata) {
        put_word(encoder, record->time);
        layout |= put_thread(encoder, FXT_LARGE_THREAD, record->thread);
        layout |= put_arguments(encoder, FXT_LARGE_ARGUMENTS, record);
    }
    put_word(encoder, record->blob.payload.size);
    put_bytes(encoder, record->blob.payload.data, record->blob.payload.size);
    if (!encoder->overflowed)
        encoder->words[1] = layout;
    return FXT_TYPE_LARGE | fxt_put(FXT_LARGE_TYPE, FXT_LARGE_TYPE_BLOB) |
           fxt_put(FXT_LARGE_FORMAT, record->blob.has_metadata ? FXT_LARGE_WITH_METADATA
                                                               : FXT_LARGE_WITHOUT_METADATA);
}

static uint64_t encode_unknown(struct record_encoder *encoder, const struct fxt_record *record)
{
    uint64_t header = 0;
    if (record->raw.size >= FXT_WORD)
        memcpy(&header, record->raw.data, FXT_WORD);
    if (header == 0 || fxt_record_words(header) * FXT_WORD != record->raw.size)
        encoder->overflowed = true;
    else
        put_bytes(encoder, (const char *)record->raw.data + FXT_WORD, record->raw.size - FXT_WORD);
    return header;
}

static uint64_t encode_record(struct record_encoder *encoder, const struct fxt_record *record)
{
    switch (record->kind) {
    case FXT_MAGIC:
        return FXT_MAGIC_WORD;
    case FXT_PROVIDER_INFO:
    case FXT_PROVIDER_SECTION:
    case FXT_PROVIDER_EVENT:
        return encode_provider(encoder, record);
    case FXT_INITIALIZATION:
        put_word(encoder, record->ticks_per_second);
        return FXT_TYPE_INITIALIZATION;
    case FXT_STRING:
        return FXT_TYPE_STRING | fxt_put(FXT_STRING_INDEX, record->index) |
               put_stream(encoder, FXT_STRING_LENGTH, record->name.text, record->name.length);
    case FXT_THREAD:
        put_word(encoder, record->thread.pid);
        put_word(encoder, record->thread.tid);
        return FXT_TYPE_THREAD | fxt_put(FXT_THREAD_INDEX, record->index);
    case FXT_EVENT:
        return encode_event(encoder, record);
    case FXT_BLOB:
        return encode_blob(encoder, record);
    case FXT_USERSPACE_OBJECT:
    case FXT_KERNEL_OBJECT:
        return encode_object(encoder, record);
    case FXT_LEGACY_SWITCH:
        return encode_legacy_switch(encoder, record);
    case FXT_SWITCH:
    case FXT_WAKEUP:
        return encode_scheduling(encoder, record);
    case FXT_LOG:
        return encode_log(encoder, record);
    case FXT_MODULE:
    case FXT_MAPPING:
    case FXT_BACKTRACE:
        return encode_profiler(encoder, record);
    case FXT_LARGE_BLOB:
        return encode_large_blob(encoder, record);
    case FXT_UNKNOWN:
        break;
    }
    return encode_unknown(encoder, record);
}

size_t fxt_encode(const struct fxt_record *record, const struct fxt_indexer *indexer,
                  uint64_t *words, size_t capacity)
{
    struct record_encoder encoder = {.words = words, .capacity = capacity, .indexer = indexer};
    put_word(&encoder, 0);
    uint64_t header = encode_record(&encoder, record);
    bool large = fxt_get(header, FXT_RECORD_TYPE) == FXT_TYPE_LARGE;
    header |= size_field(&encoder, large ? FXT_LARGE_WORDS : FXT_RECORD_WORDS, encoder.used);
    if (encoder.overflowed)
        return 0;
    words[0] = header;
    return encoder.used;
}

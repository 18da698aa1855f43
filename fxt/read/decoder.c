#include "fxt/read/decoder.h"

/* A read past the end returns zeros and marks the record as malformed, so callers need no checks of
 * their own. */
struct record_decoder {
    uint64_t *next, *end;
    bool swapped;
    const struct fxt_provider_tables *tables;
    struct fxt_decoded *out;
};

static const struct fxt_string EMPTY = {"", 0};

static void reject(struct record_decoder *decoder, const char *reason)
{
    if (!decoder->out->malformed)
        decoder->out->malformed = reason;
}

static uint64_t *take_words(struct record_decoder *decoder, size_t count)
{
    if (count > (size_t)(decoder->end - decoder->next)) {
        reject(decoder, "its contents run past its stated size");
        return NULL;
    }
    decoder->next += count;
    return decoder->next - count;
}

static uint64_t take_word(struct record_decoder *decoder)
{
    const uint64_t *word = take_words(decoder, 1);
    if (!word)
        return 0;
    return decoder->swapped ? GUINT64_SWAP_LE_BE(*word) : *word;
}

static void make_native(const struct record_decoder *decoder, uint64_t *words, size_t count)
{
    for (size_t i = 0; decoder->swapped && i < count; i++)
        words[i] = GUINT64_SWAP_LE_BE(words[i]);
}

static struct fxt_string take_text(struct record_decoder *decoder, size_t length)
{
    const char *text = (const char *)take_words(decoder, fxt_words_for(length));
    return text ? (struct fxt_string){text, length} : EMPTY;
}

static struct fxt_bytes take_bytes(struct record_decoder *decoder, size_t size)
{
    struct fxt_string bytes = take_text(decoder, size);
    return (struct fxt_bytes){bytes.text, bytes.length};
}

static uint64_t take_time(struct record_decoder *decoder)
{
    uint64_t ticks = take_word(decoder), rate = decoder->tables->ticks_per_second;
    return rate == NS_PER_SECOND ? ticks : fxt_ticks_to_nanoseconds(ticks, rate);
}

static inline struct fxt_string take_string(struct record_decoder *decoder, unsigned reference)
{
    const struct fxt_provider_tables *tables = decoder->tables;
    if (reference == 0)
        return EMPTY;
    if (reference < tables->string_count && tables->strings[reference].text)
        return tables->strings[reference];
    if (reference & FXT_INLINE_STRING)
        return take_text(decoder, reference - FXT_INLINE_STRING);
    decoder->out->undefined_string = reference;
    return EMPTY;
}

static inline struct fxt_thread take_thread(struct record_decoder *decoder, unsigned reference)
{
    const struct fxt_provider_tables *tables = decoder->tables;
    struct fxt_thread thread = {0};
    if (reference == FXT_INLINE_THREAD) {
        thread.pid = take_word(decoder);
        thread.tid = take_word(decoder);
    } else if (reference < tables->thread_count && tables->threads[reference].defined) {
        thread = tables->threads[reference].thread;
    } else {
        decoder->out->undefined_thread = reference;
    }
    return thread;
}

static void take_value(struct record_decoder *decoder, uint64_t header,
                       struct fxt_argument *argument)
{
    switch (argument->type) {
    case FXT_ARGUMENT_NULL:
        argument->unsigned_value = 0;
        break;
    case FXT_ARGUMENT_INT32:
        argument->signed_value = (int32_t)fxt_get(header, FXT_ARGUMENT_VALUE);
        break;
    case FXT_ARGUMENT_UINT32:
        argument->unsigned_value = fxt_get(header, FXT_ARGUMENT_VALUE);
        break;
    case FXT_ARGUMENT_BOOL:
        argument->unsigned_value = fxt_get(header, FXT_ARGUMENT_TRUTH);
        break;
    case FXT_ARGUMENT_STRING:
        argument->string = take_string(decoder, fxt_get(header, FXT_ARGUMENT_TEXT));
        break;
    case FXT_ARGUMENT_BLOB:
        argument->blob = take_bytes(decoder, fxt_get(header, FXT_ARGUMENT_VALUE));
        break;
    default:
        argument->unsigned_value = take_word(decoder);
    }
}

/* Arguments of unknown types are left out. */
static void take_arguments(struct record_decoder *decoder, unsigned count)
{
    struct fxt_decoded *out = decoder->out;
    uint64_t *record_end = decoder->end;
    for (; count > 0; count--) {
        uint64_t *start = decoder->next;
        uint64_t header = take_word(decoder);
        size_t words = fxt_get(header, FXT_ARGUMENT_WORDS);
        if (words == 0 || words > (size_t)(record_end - start)) {
            reject(decoder, "an argument has an impossible size");
            return;
        }
        decoder->end = start + words;
        if (fxt_get(header, FXT_ARGUMENT_TYPE) <= FXT_ARGUMENT_BLOB) {
            struct fxt_argument *argument = &out->arguments[out->record.argument_count++];
            argument->type = fxt_get(header, FXT_ARGUMENT_TYPE);
            argument->name = take_string(decoder, fxt_get(header, FXT_ARGUMENT_NAME));
            take_value(decoder, header, argument);
        } else {
            out->skipped_arguments++;
        }
        decoder->next = decoder->end;
        decoder->end = record_end;
    }
}

/* Each decode_ function fills in the record and returns its kind. */

static enum fxt_record_kind decode_metadata(struct record_decoder *decoder, uint64_t header,
                                            struct fxt_record *record)
{
    unsigned type = fxt_get(header, FXT_METADATA_TYPE);
    if (type < FXT_METADATA_INFO || type > FXT_METADATA_EVENT)
        return header == FXT_MAGIC_WORD ? FXT_MAGIC : FXT_UNKNOWN;
    record->provider = fxt_get(header, FXT_PROVIDER_ID);
    if (type == FXT_METADATA_SECTION)
        return FXT_PROVIDER_SECTION;
    if (type == FXT_METADATA_EVENT) {
        record->provider_event = fxt_get(header, FXT_PROVIDER_EVENT_ID);
        return FXT_PROVIDER_EVENT;
    }
    record->name = take_text(decoder, fxt_get(header, FXT_PROVIDER_NAME_LENGTH));
    return FXT_PROVIDER_INFO;
}

static enum fxt_record_kind decode_event(struct record_decoder *decoder, uint64_t header,
                                         struct fxt_record *record)
{
    if (fxt_get(header, FXT_EVENT_TYPE) > FXT_EVENT_FLOW_END)
        return FXT_UNKNOWN;
    enum fxt_event_type type = fxt_get(header, FXT_EVENT_TYPE);
    record->event.type = type;
    record->time = take_time(decoder);
    record->thread = take_thread(decoder, fxt_get(header, FXT_EVENT_THREAD));
    record->category = take_string(decoder, fxt_get(header, FXT_EVENT_CATEGORY));
    record->name = take_string(decoder, fxt_get(header, FXT_EVENT_NAME));
    take_arguments(decoder, fxt_get(header, FXT_EVENT_ARGUMENTS));
    record->event.end_time = type == FXT_EVENT_COMPLETE ? take_time(decoder) : 0;
    record->event.id = fxt_event_has_id(type) ? take_word(decoder) : 0;
    return FXT_EVENT;
}

static enum fxt_record_kind decode_blob(struct record_decoder *decoder, uint64_t header,
                                        struct fxt_record *record)
{
    record->name = take_string(decoder, fxt_get(header, FXT_BLOB_NAME));
    record->blob.type = fxt_get(header, FXT_BLOB_TYPE);
    record->blob.has_metadata = false;
    record->blob.payload = take_bytes(decoder, fxt_get(header, FXT_BLOB_SIZE));
    return FXT_BLOB;
}

static enum fxt_record_kind decode_object(struct record_decoder *decoder, uint64_t header,
                                          struct fxt_record *record)
{
    bool kernel = fxt_get(header, FXT_RECORD_TYPE) == FXT_TYPE_KERNEL_OBJECT;
    if (kernel) {
        record->object.type = fxt_get(header, FXT_OBJECT_TYPE);
        record->object.koid = take_word(decoder);
    } else {
        unsigned owner = fxt_get(header, FXT_OBJECT_OWNER);
        record->pointer = take_word(decoder);
        record->thread.pid =
            owner == FXT_INLINE_THREAD ? take_word(decoder) : take_thread(decoder, owner).pid;
    }
    record->name = take_string(decoder, fxt_get(header, FXT_OBJECT_NAME));
    take_arguments(decoder, fxt_get(header, FXT_OBJECT_ARGUMENTS));
    return kernel ? FXT_KERNEL_OBJECT : FXT_USERSPACE_OBJECT;
}

static enum fxt_record_kind decode_legacy_switch(struct record_decoder *decoder, uint64_t header,
                                                 struct fxt_record *record)
{
    record->context_switch.cpu = fxt_get(header, FXT_LEGACY_CPU);
    record->context_switch.outgoing_state = fxt_get(header, FXT_LEGACY_STATE);
    record->context_switch.outgoing = take_thread(decoder, fxt_get(header, FXT_LEGACY_OUTGOING));
    record->context_switch.incoming = take_thread(decoder, fxt_get(header, FXT_LEGACY_INCOMING));
    record->context_switch.outgoing_priority = fxt_get(header, FXT_LEGACY_OUTGOING_PRIORITY);
    record->context_switch.incoming_priority = fxt_get(header, FXT_LEGACY_INCOMING_PRIORITY);
    return FXT_LEGACY_SWITCH;
}

static enum fxt_record_kind decode_scheduling(struct record_decoder *decoder, uint64_t header,
                                              struct fxt_record *record)
{
    unsigned type = fxt_get(header, FXT_SCHEDULING_TYPE);
    if (type > FXT_SCHEDULING_WAKEUP)
        return FXT_UNKNOWN;
    record->time = take_time(decoder);
    if (type == FXT_SCHEDULING_LEGACY)
        return decode_legacy_switch(decoder, header, record);
    if (type == FXT_SCHEDULING_SWITCH) {
        memset(&record->context_switch, 0, sizeof record->context_switch);
        record->context_switch.cpu = fxt_get(header, FXT_SCHEDULING_CPU);
        record->context_switch.outgoing_state = fxt_get(header, FXT_SCHEDULING_STATE);
        record->context_switch.outgoing.tid = take_word(decoder);
        record->context_switch.incoming.tid = take_word(decoder);
    } else {
        record->cpu = fxt_get(header, FXT_SCHEDULING_CPU);
        record->thread.tid = take_word(decoder);
    }
    take_arguments(decoder, fxt_get(header, FXT_SCHEDULING_ARGUMENTS));
    return type == FXT_SCHEDULING_SWITCH ? FXT_SWITCH : FXT_WAKEUP;
}

static enum fxt_record_kind decode_profiler(struct record_decoder *decoder, uint64_t header,
                                            struct fxt_record *record)
{
    unsigned type = fxt_get(header, FXT_PROFILER_TYPE);
    if (type > FXT_PROFILER_BACKTRACE)
        return FXT_UNKNOWN;
    record->time = take_time(decoder);
    record->thread = take_thread(decoder, fxt_get(header, FXT_PROFILER_THREAD));
    if (type == FXT_PROFILER_MODULE) {
        record->module.id = fxt_get(header, FXT_MODULE_ID);
        record->name = take_text(decoder, fxt_get(header, FXT_MODULE_NAME_LENGTH));
        record->module.build_id = take_bytes(decoder, fxt_get(header, FXT_MODULE_BUILD_ID_SIZE));
        return FXT_MODULE;
    }
    if (type == FXT_PROFILER_MAPPING) {
        record->mapping.module_id = fxt_get(header, FXT_MODULE_ID);
        record->mapping.flags = fxt_get(header, FXT_MAPPING_FLAGS);
        record->mapping.start = take_word(decoder);
        record->mapping.length = take_word(decoder);
        record->mapping.vaddr = take_word(decoder);
        return FXT_MAPPING;
    }
    record->backtrace.count = fxt_get(header, FXT_BACKTRACE_FRAMES);
    uint64_t *frames = take_words(decoder, record->backtrace.count);
    if (frames)
        make_native(decoder, frames, record->backtrace.count);
    record->backtrace.frames = frames;
    return FXT_BACKTRACE;
}

static enum fxt_record_kind decode_large(struct record_decoder *decoder, uint64_t header,
                                         struct fxt_record *record)
{
    unsigned format = fxt_get(header, FXT_LARGE_FORMAT);
    if (fxt_get(header, FXT_LARGE_TYPE) != FXT_LARGE_TYPE_BLOB ||
        format > FXT_LARGE_WITHOUT_METADATA)
        return FXT_UNKNOWN;
    uint64_t layout = take_word(decoder);
    record->category = take_string(decoder, fxt_get(layout, FXT_LARGE_CATEGORY));
    record->name = take_string(decoder, fxt_get(layout, FXT_LARGE_NAME));
    record->blob.type = FXT_BLOB_DATA;
    record->blob.has_metadata = format == FXT_LARGE_WITH_METADATA;
    if (record->blob.has_metadata) {
        record->time = take_time(decoder);
        record->thread = take_thread(decoder, fxt_get(layout, FXT_LARGE_THREAD));
        take_arguments(decoder, fxt_get(layout, FXT_LARGE_ARGUMENTS));
    }
    record->blob.payload = take_bytes(decoder, take_word(decoder));
    return FXT_LARGE_BLOB;
}

static enum fxt_record_kind decode_record(struct record_decoder *decoder, struct fxt_record *record)
{
    uint64_t header = take_word(decoder);
    switch (fxt_get(header, FXT_RECORD_TYPE)) {
    case FXT_TYPE_METADATA:
        return decode_metadata(decoder, header, record);
    case FXT_TYPE_INITIALIZATION:
        record->ticks_per_second = take_word(decoder);
        if (record->ticks_per_second == 0)
            reject(decoder, "it sets a rate of zero ticks per second");
        return FXT_INITIALIZATION;
    case FXT_TYPE_STRING:
        record->index = fxt_get(header, FXT_STRING_INDEX);
        record->name = take_text(decoder, fxt_get(header, FXT_STRING_LENGTH));
        return FXT_STRING;
    case FXT_TYPE_THREAD:
        record->index = fxt_get(header, FXT_THREAD_INDEX);
        record->thread = take_thread(decoder, FXT_INLINE_THREAD);
        return FXT_THREAD;
    case FXT_TYPE_EVENT:
        return decode_event(decoder, header, record);
    case FXT_TYPE_BLOB:
        return decode_blob(decoder, header, record);
    case FXT_TYPE_USERSPACE_OBJECT:
    case FXT_TYPE_KERNEL_OBJECT:
        return decode_object(decoder, header, record);
    case FXT_TYPE_SCHEDULING:
        return decode_scheduling(decoder, header, record);
    case FXT_TYPE_LOG:
        record->time = take_time(decoder);
        record->thread = take_thread(decoder, fxt_get(header, FXT_LOG_THREAD));
        record->message = take_text(decoder, fxt_get(header, FXT_LOG_LENGTH));
        return FXT_LOG;
    case FXT_TYPE_PROFILER:
        return decode_profiler(decoder, header, record);
    case FXT_TYPE_LARGE:
        return decode_large(decoder, header, record);
    default:
        return FXT_UNKNOWN;
    }
}

void fxt_decode(uint64_t *words, size_t count, bool swapped,
                const struct fxt_provider_tables *tables, struct fxt_decoded *decoded)
{
    struct record_decoder decoder = {words, words + count, swapped, tables, decoded};
    struct fxt_record *record = &decoded->record;
    decoded->malformed = NULL;
    decoded->undefined_string = decoded->undefined_thread = decoded->skipped_arguments = 0;
    record->provider = tables->id;
    record->time = 0;
    record->thread = (struct fxt_thread){0};
    record->category = record->name = EMPTY;
    record->arguments = decoded->arguments;
    record->argument_count = 0;

    record->kind = decode_record(&decoder, record);
    decoded->unread_words = (size_t)(decoder.end - decoder.next);
    if (record->kind == FXT_UNKNOWN) {
        make_native(&decoder, words, count);
        record->raw = (struct fxt_bytes){words, count * FXT_WORD};
    }
}

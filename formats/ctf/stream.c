#include "formats/ctf/stream.h"

#include "formats/ctf/metadata.h"
#include "formats/util/packed_record.h"

#define CTF_MAGIC 0xC1FC1FC1u

enum {
    PACKET_BYTES = 256 * 1024, /* a larger event gets a packet to itself */
    ID_BITS = 5,
    TIME_BITS = 27,
    EXTENDED_ID = (1 << ID_BITS) - 1,
    EXTENDED_HEADER_BYTES = 1 + 4 + 8,
    PACKET_HEAD_BYTES = 4 + CTF_UUID_BYTES + 4 + 8 + 6 * 8,
};

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN); /* the order of the header's bit fields */

struct ctf_stream {
    struct spool *file;
    const uint8_t *uuid;
    const struct export_track *track;
    char *context; /* what follows every event's header */
    size_t context_size;

    char *events;
    size_t used, capacity;
    uint64_t first_time, last_time;
    uint64_t packets, discarded;
};

/* A CTF string cannot hold a zero byte, and ends at the first. */
static char *put_text(char *at, struct fxt_string text)
{
    if (text.length > 0)
        at = mempcpy(at, text.text, strnlen(text.text, text.length));
    *at = '\0';
    return at + 1;
}

struct ctf_stream *ctf_stream_new(struct spool *file, const uint8_t *uuid,
                                  const struct export_track *track)
{
    struct ctf_stream *stream = g_new(struct ctf_stream, 1);

    *stream = (struct ctf_stream){.file = file,
                                  .uuid = uuid,
                                  .track = track,
                                  .context = g_strdup(""),
                                  .events = g_malloc(PACKET_BYTES),
                                  .capacity = PACKET_BYTES};
    return stream;
}

void ctf_stream_set_thread(struct ctf_stream *stream, struct fxt_thread thread, const char *name)
{
    stream->context_size = 2 * sizeof(uint32_t) + strlen(name) + 1;
    stream->context = g_realloc(stream->context, stream->context_size);
    put_text(put_u32(put_u32(stream->context, (uint32_t)thread.pid), (uint32_t)thread.tid),
             fxt_string(name));
}

static void write_packet(struct ctf_stream *stream)
{
    bool is_cpu = stream->track->is_cpu;
    size_t head_size = PACKET_HEAD_BYTES + (is_cpu ? sizeof(uint32_t) : 0);
    uint64_t bits = 8 * (head_size + stream->used);
    char *at = spool_reserve(stream->file, head_size);

    at = put_u32(at, CTF_MAGIC);
    at = mempcpy(at, stream->uuid, CTF_UUID_BYTES);
    at = put_u32(at, is_cpu ? CTF_CPU_STREAM : CTF_THREAD_STREAM);
    at = put_u64(at, stream->track->index);
    at = put_u64(at, stream->first_time);
    at = put_u64(at, stream->last_time);
    at = put_u64(put_u64(at, bits), bits);
    at = put_u64(at, stream->packets++);
    at = put_u64(at, stream->discarded);
    if (is_cpu)
        at = put_u32(at, (uint32_t)stream->track->thread.tid);
    spool_commit(stream->file, at);
    spool_write(stream->file, stream->events, stream->used);
    stream->used = 0;
}

void ctf_stream_close(struct ctf_stream *stream)
{
    if (stream->used > 0)
        write_packet(stream);
    g_free(stream->context);
    g_free(stream->events);
    g_free(stream);
}

/* Readers take the count in a stream's first packet only as a baseline, so the loss goes in a
 * further, empty packet. */
void ctf_stream_discard(struct ctf_stream *stream, uint64_t count)
{
    if (stream->used > 0)
        write_packet(stream);
    stream->discarded += count;
    stream->first_time = stream->last_time;
    write_packet(stream);
}

/* Returns room for the fields. A compact header holds the low bits of the time, from which a
 * reader restores the rest as long as they wrap at most once. */
static char *start_event(struct ctf_stream *stream, unsigned id, uint64_t time, size_t field_bytes)
{
    size_t size = EXTENDED_HEADER_BYTES + stream->context_size + field_bytes;

    if (stream->used + size > PACKET_BYTES && stream->used > 0)
        write_packet(stream);
    if (size > stream->capacity)
        stream->events = g_realloc(stream->events, stream->capacity = size);
    if (stream->used == 0)
        stream->first_time = stream->last_time = time;

    char *at = stream->events + stream->used;
    if (id < EXTENDED_ID && (time - stream->last_time) >> TIME_BITS == 0) {
        at = put_u32(at, id | (uint32_t)time << ID_BITS);
    } else {
        *at++ = EXTENDED_ID;
        at = put_u64(put_u32(at, id), time);
    }
    stream->last_time = time;
    return mempcpy(at, stream->context, stream->context_size);
}

void ctf_stream_call(struct ctf_stream *stream, const struct sorted_event *event)
{
    const struct named_function *function = event->function;
    unsigned entry_id = function->source.length > 0 ? CTF_ENTRY_ID : CTF_ENTRY_WITHOUT_SOURCE_ID;
    unsigned id = event->kind == SORTED_ENTER ? entry_id : CTF_EXIT_ID;
    size_t size = 2 * sizeof(uint64_t) + function->name.length + function->source.length + 2;
    char *at = start_event(stream, id, event->time, size);

    at = put_u64(put_u64(at, function_export_address(function)), 0); /* FXT has no call sites */
    at = stpcpy(at, function->name.text) + 1;
    if (id == CTF_ENTRY_ID)
        at = stpcpy(at, function->source.text) + 1;
    stream->used = (size_t)(at - stream->events);
}

static char *put_field(char *at, const struct fxt_argument *field)
{
    switch (field->type) {
    case FXT_ARGUMENT_NULL:
        return at;
    case FXT_ARGUMENT_BOOL:
        *at = field->unsigned_value ? 1 : 0;
        return at + 1;
    case FXT_ARGUMENT_INT32:
    case FXT_ARGUMENT_UINT32:
        return put_u32(at, (uint32_t)field->unsigned_value);
    case FXT_ARGUMENT_STRING:
        return put_text(at, field->string);
    case FXT_ARGUMENT_BLOB:
        at = put_u32(at, (uint32_t)field->blob.size);
        return field->blob.size > 0 ? mempcpy(at, field->blob.data, field->blob.size) : at;
    default:
        return put_u64(at, field->unsigned_value); /* a double's bits too */
    }
}

void ctf_stream_event(struct ctf_stream *stream, unsigned id, const struct sorted_event *event)
{
    const struct flat_event *flat = event->flat;
    size_t size = 0;

    for (unsigned i = 0; i < flat->count; i++)
        size += sizeof(uint64_t) + argument_extra_bytes(&flat->fields[i]);

    /* Readers date a loss between the ends of two packets, so an event that reports one gets a
     * packet to itself. */
    if (event->lost > 0 && stream->used > 0)
        write_packet(stream);
    stream->discarded += event->lost;

    char *at = start_event(stream, id, event->time, size);
    for (unsigned i = 0; i < flat->count; i++)
        at = put_field(at, &flat->fields[i]);
    stream->used = (size_t)(at - stream->events);
    if (event->lost > 0)
        write_packet(stream);
}

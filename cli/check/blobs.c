#include "cli/check/blobs.h"

#include <inttypes.h>

#include "analysis/perfetto/perfetto_data.h"
#include "analysis/profile/profile_store.h"
#include "analysis/util/protobuf.h"

/* Perfetto joins its blobs, and reads them as a series of packets. */
struct packet_stream {
    GArray *offsets;     /* of the blobs */
    GByteArray *pending; /* the start of a packet */
    bool is_damaged;
    uint32_t checksum, stated_checksum;
    bool states_checksum; /* release 0.1 and other producers state none */
};

struct blob_check {
    struct findings *findings;
    struct profile_decoder *profile;
    GArray *profile_offsets;
    struct packet_stream heap_graph, samples, others;
};

static GArray *new_offsets(void)
{
    return g_array_new(FALSE, FALSE, sizeof(uint64_t));
}

struct blob_check *blob_check_new(struct findings *findings)
{
    struct blob_check *check = g_new(struct blob_check, 1);
    *check = (struct blob_check){.findings = findings,
                                 .profile = profile_decoder_new(),
                                 .profile_offsets = new_offsets(),
                                 .heap_graph = {new_offsets(), g_byte_array_new(), false},
                                 .samples = {new_offsets(), g_byte_array_new(), false},
                                 .others = {new_offsets(), g_byte_array_new(), false}};
    return check;
}

static bool is_message(const uint8_t *bytes, size_t size)
{
    struct protobuf_field field;
    for (; size > 0; bytes += field.size, size -= field.size)
        if (protobuf_read_field(bytes, size, &field) != PROTOBUF_WHOLE)
            return false;
    return true;
}

static void add_packets(struct packet_stream *stream, struct fxt_bytes payload)
{
    enum { PACKET = 1 };
    if (stream->is_damaged || payload.size == 0)
        return;
    GByteArray *pending = g_byte_array_append(stream->pending, payload.data, (guint)payload.size);
    struct protobuf_field field;
    enum protobuf_status status;
    size_t done = 0;
    while ((status = protobuf_read_field(pending->data + done, pending->len - done, &field)) ==
           PROTOBUF_WHOLE) {
        stream->is_damaged |=
            field.number != PACKET || !field.contents || !is_message(field.contents, field.length);
        done += field.size;
    }
    stream->is_damaged |= status == PROTOBUF_INVALID;
    g_byte_array_remove_range(pending, 0, (guint)done);
}

/* Each part of a session's trace has packets of its own, which follow their checksum. */
static void end_part(struct packet_stream *stream)
{
    stream->is_damaged |=
        stream->states_checksum && GUINT32_FROM_LE(stream->stated_checksum) != stream->checksum;
    stream->checksum = 0;
}

void blob_check_add(struct blob_check *check, const struct fxt_record *blob, uint64_t offset)
{
    const bool is_ours = perfetto_data_is_blob(blob);
    struct packet_stream *stream = &check->others;
    if (is_ours)
        stream =
            fxt_string_is(blob->name, SAMPLES_BLOB_NAME) ? &check->samples : &check->heap_graph;
    if (profile_is_blob(blob)) {
        g_array_append_val(check->profile_offsets, offset);
        profile_decoder_feed(check->profile, blob);
    }
    if (is_ours || blob->blob.type == FXT_BLOB_PERFETTO)
        g_array_append_val(stream->offsets, offset);
    if (blob->blob.type == FXT_BLOB_PERFETTO) {
        add_packets(stream, blob->blob.payload);
        if (is_ours)
            stream->checksum = perfetto_data_checksum(stream->checksum, blob->blob.payload);
    } else if (is_ours && blob->blob.payload.size == sizeof(uint32_t)) {
        end_part(stream);
        memcpy(&stream->stated_checksum, blob->blob.payload.data, sizeof(uint32_t));
        stream->states_checksum = true;
    }
}

static void drop_all(struct findings *findings, const GArray *offsets)
{
    for (guint i = 0; i < offsets->len; i++)
        findings_repair(findings, REPAIR_DROP, g_array_index(offsets, uint64_t, i), 0);
}

static void finish_stream(struct findings *findings, struct packet_stream *stream, const char *what)
{
    end_part(stream);
    if (stream->is_damaged || stream->pending->len > 0) {
        findings_add(findings, FINDING_VALUE, g_array_index(stream->offsets, uint64_t, 0),
                     "%s is damaged", what);
        drop_all(findings, stream->offsets);
    }
    g_array_unref(stream->offsets);
    g_byte_array_unref(stream->pending);
}

static void finish_profile(const struct blob_check *check)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) offsets = check->profile_offsets;
    uint64_t offset = offsets->len > 0 ? g_array_index(offsets, uint64_t, 0) : 0;
    struct profile *profile = profile_decoder_finish(check->profile, &error);
    if (error)
        findings_add(check->findings, FINDING_VALUE, offset, "%s", error->message);
    /* A profile of another version stays, for the release that can read it. */
    if (g_error_matches(error, PROFILE_ERROR, PROFILE_ERROR_DAMAGED))
        drop_all(check->findings, offsets);
    for (unsigned i = 0; profile && i < profile->notes->len; i++) {
        const struct profile_note *note = PROFILE_ROW(profile->notes, note, i);
        if (note->lost > 0)
            findings_add(check->findings, FINDING_LOSS, offset, "%s (%" PRIu64 " lost)",
                         note->text ? note->text : "", note->lost);
        else if (note->text && g_str_has_prefix(note->text, PROFILE_WARNING))
            findings_add(check->findings, FINDING_WARNING, offset, "%s",
                         note->text + strlen(PROFILE_WARNING));
    }
    profile_free(profile);
}

void blob_check_finish(struct blob_check *check)
{
    finish_profile(check);
    finish_stream(check->findings, &check->heap_graph, "the heap flame graph");
    finish_stream(check->findings, &check->samples, "Perfetto's copy of the samples");
    finish_stream(check->findings, &check->others, "the data in Perfetto's own format");
    g_free(check);
}

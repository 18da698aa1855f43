#include "analysis/profile/profile_store.h"

#include <inttypes.h>

#include "analysis/profile/profile_builder.h"
#include "analysis/profile/schema.h"

struct profile_decoder {
    GByteArray *blob;
    bool in_part, done;
    struct profile *profile; /* of the parts so far */
    GError *error;
};

/* Reading past the end gives zeros and sets `failed`, so one check serves a run of reads. */
struct blob_cursor {
    const uint8_t *next;
    size_t left;
    bool failed;
};

struct decoding {
    struct profile *profile;
    GPtrArray *strings; /* the first is NULL */
};

static uint64_t take_number(struct blob_cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->left > 0; shift += 7) {
        uint8_t byte = *cursor->next++;
        cursor->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

static struct blob_cursor take_sized(struct blob_cursor *cursor)
{
    uint64_t size = take_number(cursor);
    if (cursor->failed || size > cursor->left) {
        cursor->failed = true;
        return (struct blob_cursor){.failed = true};
    }
    struct blob_cursor part = {cursor->next, size, false};
    cursor->next += size;
    cursor->left -= size;
    return part;
}

static bool decode_strings(struct decoding *decoding, struct blob_cursor bytes)
{
    if (bytes.failed || (bytes.left > 0 && bytes.next[bytes.left - 1] != '\0'))
        return false;
    g_ptr_array_add(decoding->strings, NULL);
    for (size_t at = 0; at < bytes.left;) {
        const char *text = (const char *)bytes.next + at;
        g_ptr_array_add(decoding->strings, (char *)profile_intern(decoding->profile, text));
        at += strlen(text) + 1;
    }
    return true;
}

static bool decode_histogram(struct blob_cursor *column, struct histogram *histogram)
{
    uint64_t first = take_number(column), length = take_number(column);
    if (first > HISTOGRAM_BUCKETS || length > HISTOGRAM_BUCKETS - first || length > column->left)
        return false;
    *histogram = (struct histogram){(unsigned)first, (unsigned)length, g_new(uint64_t, length)};
    for (unsigned i = 0; i < length; i++)
        histogram->counts[i] = take_number(column);
    return true;
}

static bool decode_value(struct decoding *decoding, struct blob_cursor *column,
                         const struct schema_field *field, void *row)
{
    if (field->type == SCHEMA_HISTOGRAM)
        return decode_histogram(column, schema_histogram(field, row));
    uint64_t value = take_number(column);
    if (field->type != SCHEMA_U64 && value > UINT32_MAX)
        return false;
    if (field->type == SCHEMA_STRING) {
        if (value >= decoding->strings->len)
            return false;
        value = (uintptr_t)decoding->strings->pdata[value];
    } else if (field->type == SCHEMA_REFERENCE) {
        value += PROFILE_FOLDED;
    }
    schema_set(field, row, value);
    return true;
}

static bool decode_column(struct decoding *decoding, struct blob_cursor column,
                          enum schema_table_id id, const struct schema_field *field)
{
    unsigned rows = schema_row_count(decoding->profile, id);
    for (unsigned row = 0; row < rows && !column.failed; row++)
        if (!decode_value(decoding, &column, field, schema_row(decoding->profile, id, row)))
            return false;
    return !column.failed && column.left == 0;
}

/* A reference that was not stored is PROFILE_NONE. One into its own table must point backwards,
 * which rules out cycles. */
static bool check_references(struct profile *profile, enum schema_table_id id,
                             const struct schema_field *field, bool stored)
{
    unsigned rows = schema_row_count(profile, id);
    for (unsigned index = 0; index < rows; index++) {
        void *row = schema_row(profile, id, index);
        if (!stored)
            schema_set(field, row, PROFILE_NONE);
        uint64_t value = schema_get(field, row);
        unsigned limit = field->target == id ? index : schema_row_count(profile, field->target);
        if (value >= limit && (field->sentinel == 0 || value != field->sentinel))
            return false;
    }
    return true;
}

/* Skips the extra columns of a later release, and leaves unset those that an earlier one lacks. */
static bool decode_table(struct decoding *decoding, struct blob_cursor bytes,
                         enum schema_table_id id)
{
    const struct schema_table *table = &schema_tables[id];
    uint64_t rows = take_number(&bytes);
    if (bytes.failed || rows > bytes.left || rows > PROFILE_MAX_ROWS)
        return false;
    if (id != SCHEMA_RUN)
        g_array_set_size(*schema_array(decoding->profile, id), (guint)rows);
    else if (rows != 1)
        return false;

    for (unsigned i = 0; i < table->field_count; i++) {
        const struct schema_field *field = &table->fields[i];
        bool stored = bytes.left > 0;
        if (stored && !decode_column(decoding, take_sized(&bytes), id, field))
            return false;
        if (field->type == SCHEMA_REFERENCE &&
            !check_references(decoding->profile, id, field, stored))
            return false;
    }
    return true;
}

/* Returns the name of the part that is damaged, or NULL. */
static const char *decode_body(struct profile *profile, struct blob_cursor body)
{
    g_autoptr(GPtrArray) strings = g_ptr_array_new();
    struct decoding decoding = {profile, strings};
    if (!decode_strings(&decoding, take_sized(&body)))
        return "strings";
    for (enum schema_table_id id = 0; id < SCHEMA_TABLES && body.left > 0; id++)
        if (!decode_table(&decoding, take_sized(&body), id))
            return schema_tables[id].name;
    return NULL;
}

/* Finds the body. Returns false without an error while more of the blob is needed. */
static bool open_blob(const GByteArray *blob, struct blob_cursor *body, GError **error)
{
    struct blob_cursor cursor = {blob->data, blob->len, false};
    uint64_t version = take_number(&cursor);
    if (!cursor.failed && version != PROFILE_VERSION) {
        g_set_error(error, PROFILE_ERROR, PROFILE_ERROR_VERSION,
                    "the stored profile is of version %" PRIu64
                    ", and this fxtprof reads version %d",
                    version, PROFILE_VERSION);
        return false;
    }
    struct blob_cursor ahead = cursor;
    if (take_number(&ahead) > PROFILE_MAX_BYTES || (ahead.failed && ahead.left > 0)) {
        g_set_error(error, PROFILE_ERROR, PROFILE_ERROR_LIMIT,
                    "the stored profile claims to be larger than the limit of %d MiB",
                    PROFILE_MAX_BYTES >> 20);
        return false;
    }
    *body = take_sized(&cursor);
    return !body->failed;
}

struct profile *profile_decode(const GByteArray *blob, GError **error)
{
    GError *problem = NULL;
    struct blob_cursor body;
    if (!open_blob(blob, &body, &problem)) {
        if (!problem)
            problem = g_error_new_literal(PROFILE_ERROR, PROFILE_ERROR_DAMAGED,
                                          "the stored profile is cut short");
        g_propagate_error(error, problem);
        return NULL;
    }
    struct profile *profile = profile_new();
    const char *damaged = decode_body(profile, body);
    if (!damaged)
        return profile;
    g_set_error(error, PROFILE_ERROR, PROFILE_ERROR_DAMAGED,
                "the stored profile is damaged in its table of %s", damaged);
    profile_free(profile);
    return NULL;
}

struct profile_decoder *profile_decoder_new(void)
{
    struct profile_decoder *decoder = g_new0(struct profile_decoder, 1);
    decoder->blob = g_byte_array_new();
    return decoder;
}

/* A session that writes its results at each stop leaves a profile for each part. */
static void decode_part(struct profile_decoder *decoder)
{
    struct profile *part = profile_decode(decoder->blob, &decoder->error);

    g_byte_array_set_size(decoder->blob, 0);
    decoder->in_part = false;
    decoder->done = !part || !part->run.continues;
    if (!part)
        return;
    part->run.continues = false;
    if (decoder->profile) {
        profile_add(decoder->profile, part);
        profile_free(part);
    } else {
        decoder->profile = part;
    }
}

bool profile_decoder_feed(struct profile_decoder *decoder, const struct fxt_record *record)
{
    if (decoder->done || !profile_is_blob(record))
        return decoder->done;
    decoder->in_part = true;
    g_byte_array_append(decoder->blob, record->blob.payload.data, (guint)record->blob.payload.size);
    g_autoptr(GError) error = NULL;
    struct blob_cursor body;
    if (open_blob(decoder->blob, &body, &error) || error)
        decode_part(decoder);
    return decoder->done;
}

struct profile *profile_decoder_finish(struct profile_decoder *decoder, GError **error)
{
    if (decoder->in_part)
        decode_part(decoder);
    if (decoder->error) {
        g_propagate_error(error, decoder->error);
        g_clear_pointer(&decoder->profile, profile_free);
    }
    struct profile *profile = decoder->profile;
    g_byte_array_unref(decoder->blob);
    g_free(decoder);
    return profile;
}

#include "analysis/profile/profile_store.h"

#include "analysis/profile/schema.h"
#include "analysis/util/protobuf.h"

struct string_table {
    GHashTable *numbers; /* from 1; 0 stands for NULL */
    GByteArray *bytes;
};

/* Appends the size of `part` and its bytes, and empties it. */
static void move_sized(GByteArray *bytes, GByteArray *part)
{
    protobuf_varint(bytes, part->len);
    g_byte_array_append(bytes, part->data, part->len);
    g_byte_array_set_size(part, 0);
}

static unsigned string_number(struct string_table *strings, const char *text)
{
    if (!text)
        return 0;
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(strings->numbers, text));
    if (number == 0) {
        number = g_hash_table_size(strings->numbers) + 1;
        g_hash_table_insert(strings->numbers, (char *)text, GUINT_TO_POINTER(number));
        g_byte_array_append(strings->bytes, (const uint8_t *)text, (guint)strlen(text) + 1);
    }
    return number;
}

static void encode_histogram(GByteArray *column, const struct histogram *histogram)
{
    protobuf_varint(column, histogram->first);
    protobuf_varint(column, histogram->length);
    for (unsigned i = 0; i < histogram->length; i++)
        protobuf_varint(column, histogram->counts[i]);
}

static void encode_value(GByteArray *column, const struct schema_field *field, const void *row,
                         struct string_table *strings)
{
    if (field->type == SCHEMA_HISTOGRAM) {
        encode_histogram(column, schema_histogram(field, row));
        return;
    }
    uint64_t value = schema_get(field, row);
    if (field->type == SCHEMA_STRING)
        value = string_number(strings, (const char *)(uintptr_t)value);
    else if (field->type == SCHEMA_REFERENCE)
        value = (uint32_t)(value - PROFILE_FOLDED); /* the two sentinels become 0 and 1 */
    protobuf_varint(column, value);
}

static void encode_table(GByteArray *bytes, const struct profile *profile, enum schema_table_id id,
                         struct string_table *strings)
{
    const struct schema_table *table = &schema_tables[id];
    g_autoptr(GByteArray) column = g_byte_array_new();
    unsigned rows = schema_row_count(profile, id);
    protobuf_varint(bytes, rows);
    for (unsigned i = 0; rows > 0 && i < table->field_count; i++) {
        for (unsigned row = 0; row < rows; row++)
            encode_value(column, &table->fields[i], schema_row(profile, id, row), strings);
        move_sized(bytes, column);
    }
}

GByteArray *profile_encode(const struct profile *profile)
{
    struct string_table strings = {g_hash_table_new(g_str_hash, g_str_equal), g_byte_array_new()};
    g_autoptr(GByteArray) tables = g_byte_array_new(), table = g_byte_array_new();
    for (enum schema_table_id id = 0; id < SCHEMA_TABLES; id++) {
        encode_table(table, profile, id, &strings);
        move_sized(tables, table);
    }

    g_autoptr(GByteArray) body = g_byte_array_new();
    GByteArray *blob = g_byte_array_new();
    move_sized(body, strings.bytes);
    g_byte_array_append(body, tables->data, tables->len);
    protobuf_varint(blob, PROFILE_VERSION);
    move_sized(blob, body);
    g_hash_table_unref(strings.numbers);
    g_byte_array_unref(strings.bytes);
    return blob;
}

void profile_write(const struct profile *profile, struct fxt_writer *writer)
{
    g_autoptr(GByteArray) blob = profile_encode(profile);
    fxt_write(writer, &(struct fxt_record){
                          .kind = FXT_BLOB,
                          .name = fxt_string(PROFILE_BLOB_NAME),
                          .blob = {.type = FXT_BLOB_DATA, .payload = {blob->data, blob->len}},
                      });
}

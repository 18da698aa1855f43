#include "analysis/util/protobuf.h"

#include <string.h>

enum { WIRE_VARINT = 0, WIRE_SIZED = 2, WIRE_TYPE_BITS = 3 };

void protobuf_varint(GByteArray *bytes, uint64_t value)
{
    uint8_t encoded[10];
    unsigned size = 0;
    for (; value >= 0x80; value >>= 7)
        encoded[size++] = (uint8_t)(value | 0x80);
    encoded[size++] = (uint8_t)value;
    g_byte_array_append(bytes, encoded, size);
}

void protobuf_uint(GByteArray *message, unsigned field, uint64_t value)
{
    protobuf_varint(message, field << WIRE_TYPE_BITS | WIRE_VARINT);
    protobuf_varint(message, value);
}

static void protobuf_bytes(GByteArray *message, unsigned field, const void *data, size_t size)
{
    protobuf_varint(message, field << WIRE_TYPE_BITS | WIRE_SIZED);
    protobuf_varint(message, size);
    g_byte_array_append(message, data, (guint)size);
}

void protobuf_string(GByteArray *message, unsigned field, const char *text)
{
    protobuf_bytes(message, field, text, text ? strlen(text) : 0);
}

void protobuf_message(GByteArray *message, unsigned field, GByteArray *inner)
{
    protobuf_bytes(message, field, inner->data, inner->len);
    g_byte_array_set_size(inner, 0);
}

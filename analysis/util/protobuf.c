#include "analysis/util/protobuf.h"

#include <string.h>

enum { WIRE_VARINT = 0, WIRE_64_BITS = 1, WIRE_SIZED = 2, WIRE_32_BITS = 5, WIRE_TYPE_BITS = 3 };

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

static enum protobuf_status read_varint(const uint8_t *bytes, size_t size, size_t *used,
                                        uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        if (*used == size)
            return PROTOBUF_CUT_OFF;
        *value |= (uint64_t)(bytes[*used] & 0x7f) << shift;
        if (bytes[(*used)++] < 0x80)
            return PROTOBUF_WHOLE;
    }
    return PROTOBUF_INVALID;
}

enum protobuf_status protobuf_read_field(const uint8_t *bytes, size_t size,
                                         struct protobuf_field *field)
{
    uint64_t tag, value = 0;
    *field = (struct protobuf_field){0};
    enum protobuf_status status = read_varint(bytes, size, &field->size, &tag);
    if (status != PROTOBUF_WHOLE)
        return status;
    unsigned type = tag & ((1 << WIRE_TYPE_BITS) - 1);
    field->number = tag >> WIRE_TYPE_BITS;
    if (type == WIRE_VARINT || type == WIRE_SIZED)
        status = read_varint(bytes, size, &field->size, &value);
    else if (type == WIRE_64_BITS || type == WIRE_32_BITS)
        value = type == WIRE_64_BITS ? sizeof(uint64_t) : sizeof(uint32_t);
    else
        return PROTOBUF_INVALID;
    if (status != PROTOBUF_WHOLE || type == WIRE_VARINT)
        return status;
    if (value > size - field->size)
        return PROTOBUF_CUT_OFF;
    field->contents = type == WIRE_SIZED ? bytes + field->size : NULL;
    field->length = value;
    field->size += value;
    return PROTOBUF_WHOLE;
}

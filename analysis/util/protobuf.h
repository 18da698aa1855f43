/* As much of the protocol buffer encoding as we need. A message that is being written is a
 * GByteArray, and each function appends one field to it. */
#ifndef ANALYSIS_UTIL_PROTOBUF_H
#define ANALYSIS_UTIL_PROTOBUF_H

#include <glib.h>
#include <stdint.h>

/* Appends a number without a field. To make a packed field, collect these and append them with
 * protobuf_message. */
void protobuf_varint(GByteArray *bytes, uint64_t value);

void protobuf_uint(GByteArray *message, unsigned field, uint64_t value);
void protobuf_string(GByteArray *message, unsigned field, const char *text); /* NULL is empty */

/* Appends `inner` as a nested message, and empties it for reuse. */
void protobuf_message(GByteArray *message, unsigned field, GByteArray *inner);

struct protobuf_field {
    uint64_t number;
    size_t size;             /* of the whole field */
    const uint8_t *contents; /* of a string or a nested message; otherwise NULL */
    size_t length;
};

enum protobuf_status { PROTOBUF_WHOLE, PROTOBUF_CUT_OFF, PROTOBUF_INVALID };

/* Reads the field that `bytes` start with. */
enum protobuf_status protobuf_read_field(const uint8_t *bytes, size_t size,
                                         struct protobuf_field *field);

#endif

/* As much of the protocol buffer encoding as we write. A message is a GByteArray, and each
 * function appends one field to it. */
#ifndef ANALYSIS_UTIL_PROTOBUF_H
#define ANALYSIS_UTIL_PROTOBUF_H

#include <glib.h>
#include <stdint.h>

/* A bare number: an element of a packed field, which is then added as a message. */
void protobuf_varint(GByteArray *bytes, uint64_t value);

void protobuf_uint(GByteArray *message, unsigned field, uint64_t value);
void protobuf_string(GByteArray *message, unsigned field, const char *text); /* NULL is empty */

/* Also empties `inner`, ready for the next one. */
void protobuf_message(GByteArray *message, unsigned field, GByteArray *inner);

#endif

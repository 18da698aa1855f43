/* Packs a record and all that it points to into one block, which may be moved or written to a
 * scratch file. It works for events, logs and scheduling records. */
#ifndef FORMATS_UTIL_PACKED_RECORD_H
#define FORMATS_UTIL_PACKED_RECORD_H

#include "fxt/record.h"

/* The size of a string's or a blob's value; 0 for the other types. */
static inline size_t argument_extra_bytes(const struct fxt_argument *argument)
{
    if (argument->type == FXT_ARGUMENT_STRING)
        return argument->string.length;
    return argument->type == FXT_ARGUMENT_BLOB ? argument->blob.size : 0;
}

/* Returns the size of the record's block, a multiple of 8. */
size_t packed_record_size(const struct fxt_record *record);

/* Fills `block`, which must be aligned to 8 bytes. */
void packed_record_store(void *block, const struct fxt_record *record);

/* Corrects the pointers in a block that has been moved, and returns its record. */
struct fxt_record *packed_record_open(void *block);

/* Returns a packed copy, for g_free. */
struct fxt_record *packed_record_copy(const struct fxt_record *record);

#endif

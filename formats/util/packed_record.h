/* A record with all that it points to in one block, which may be moved or put in a scratch file.
 * For events, logs and scheduling records. */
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

/* A multiple of 8. */
size_t packed_record_size(const struct fxt_record *record);

/* Blocks are aligned to 8 bytes. */
void packed_record_store(void *block, const struct fxt_record *record);

/* Mends the pointers of a block, wherever it now lies. */
struct fxt_record *packed_record_open(void *block);

/* A copy to be freed with g_free. */
struct fxt_record *packed_record_copy(const struct fxt_record *record);

#endif

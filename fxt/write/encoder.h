/* Turns one record into words, exactly as given. It keeps no state: see writer.h for an archive. */
#ifndef FXT_WRITE_ENCODER_H
#define FXT_WRITE_ENCODER_H

#include "fxt/record.h"

/* The callbacks that give the encoder table indexes. If one returns 0, the value is written
 * inline. */
struct fxt_indexer {
    unsigned (*string)(void *context, struct fxt_string string);
    unsigned (*thread)(void *context, struct fxt_thread thread);
    void *context;
};

/* Returns the number of words written, or 0 if the record does not fit `capacity` words or the
 * format's own limits. Without an indexer everything is inline. Times are written as they are. */
size_t fxt_encode(const struct fxt_record *record, const struct fxt_indexer *indexer,
                  uint64_t *words, size_t capacity);

#endif

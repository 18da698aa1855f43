/* Holds records back, on disk, to give them out in time order. Scheduling records need this:
 * Perfetto 47 follows them in the order of the file. */
#ifndef FORMATS_UTIL_RECORD_QUEUE_H
#define FORMATS_UTIL_RECORD_QUEUE_H

#include <glib.h>

#include "fxt/record.h"

typedef void record_handler(void *context, const struct fxt_record *record);

/* Start with zeros. */
struct record_queue {
    struct disk_sort *sorter; /* NULL until a record is added */
};

/* For the records that packed_record.h can hold. */
void record_queue_add(struct record_queue *queue, const struct fxt_record *record);

/* Also reports a failure in adding, and clears the queue. */
bool record_queue_drain(struct record_queue *queue, record_handler *handler, void *context,
                        GError **error);
void record_queue_clear(struct record_queue *queue);

/* A handler whose context is an fxt_writer. */
void write_to_fxt(void *writer, const struct fxt_record *record);

#endif

/* Keeps records on disk and returns them in time order. Perfetto 47 needs this for scheduling
 * records, which it applies in the order of the file. */
#ifndef FORMATS_UTIL_RECORD_QUEUE_H
#define FORMATS_UTIL_RECORD_QUEUE_H

#include <glib.h>

#include "fxt/record.h"

typedef void record_handler(void *context, const struct fxt_record *record);

/* A zeroed struct is an empty queue. */
struct record_queue {
    struct disk_sort *sorter; /* NULL until a record is added */
};

/* Copies a record, which must be of a kind that packed_record.h can hold. */
void record_queue_add(struct record_queue *queue, const struct fxt_record *record);

/* Does the same. Of the records with one time, those of lower rank come first. The function above
 * gives rank 0. */
void record_queue_add_ranked(struct record_queue *queue, const struct fxt_record *record,
                             uint64_t rank);

/* Passes each record to `handler`, and empties the queue. Returns false, with `error` set, if the
 * scratch file failed now or while adding. */
bool record_queue_drain(struct record_queue *queue, record_handler *handler, void *context,
                        GError **error);
void record_queue_clear(struct record_queue *queue);

/* A handler whose context is an fxt_writer. */
void write_to_fxt(void *writer, const struct fxt_record *record);

#endif

#include "formats/util/record_queue.h"

#include "formats/util/packed_record.h"
#include "formats/util/timed_item.h"
#include "fxt/write/writer.h"

void record_queue_add_ranked(struct record_queue *queue, const struct fxt_record *record,
                             uint64_t rank)
{
    struct timed_item item = {.time = record->time,
                              .end = UINT64_MAX - rank,
                              .size = (uint32_t)packed_record_size(record)};

    if (!queue->sorter)
        queue->sorter = timed_item_sorter_new(TIMED_BY_TIME_AND_END);
    packed_record_store(disk_sort_add(queue->sorter, &item), record);
}

void record_queue_add(struct record_queue *queue, const struct fxt_record *record)
{
    record_queue_add_ranked(queue, record, 0);
}

bool record_queue_drain(struct record_queue *queue, record_handler *handler, void *context,
                        GError **error)
{
    GError *failure = NULL;

    for (struct timed_item *item;
         queue->sorter && (item = disk_sort_next(queue->sorter, &failure));)
        handler(context, packed_record_open(item + 1));

    record_queue_clear(queue);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

void record_queue_clear(struct record_queue *queue)
{
    g_clear_pointer(&queue->sorter, disk_sort_free);
}

void write_to_fxt(void *writer, const struct fxt_record *record)
{
    fxt_write(writer, record);
}

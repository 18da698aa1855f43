#include "formats/util/record_queue.h"

#include "formats/util/packed_record.h"
#include "formats/util/time_sorter.h"
#include "fxt/write/writer.h"

void record_queue_add(struct record_queue *queue, const struct fxt_record *record)
{
    struct sort_item item = {.time = record->time, .size = (uint32_t)packed_record_size(record)};

    if (!queue->sorter && !queue->error)
        queue->sorter = time_sorter_new(false, &queue->error);
    if (queue->sorter)
        packed_record_store(time_sorter_add(queue->sorter, &item), record);
}

bool record_queue_drain(struct record_queue *queue, record_handler *handler, void *context,
                        GError **error)
{
    for (struct sort_item *item;
         queue->sorter && (item = time_sorter_next(queue->sorter, &queue->error));)
        handler(context, packed_record_open(item + 1));

    bool drained = queue->error == NULL;
    if (!drained)
        g_propagate_error(error, g_steal_pointer(&queue->error));
    record_queue_clear(queue);
    return drained;
}

void record_queue_clear(struct record_queue *queue)
{
    g_clear_pointer(&queue->sorter, time_sorter_free);
    g_clear_error(&queue->error);
}

void write_to_fxt(void *writer, const struct fxt_record *record)
{
    fxt_write(writer, record);
}

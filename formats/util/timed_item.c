#include "formats/util/timed_item.h"

#include <stddef.h>

enum { MERGE_BYTES = 64 << 20 };

static int by_time(const void *left, const void *right)
{
    const struct timed_item *a = left, *b = right;

    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->end < b->end) - (a->end > b->end);
}

static int by_track_and_time(const void *left, const void *right)
{
    const struct timed_item *a = left, *b = right;

    if (a->track != b->track)
        return a->track < b->track ? -1 : 1;
    return by_time(a, b);
}

struct disk_sort *timed_item_sorter_new(bool by_track)
{
    struct disk_sort_layout layout = {.item_size = sizeof(struct timed_item),
                                      .payload_size_offset = offsetof(struct timed_item, size)};

    if (by_track)
        layout.key_offsets[layout.key_count++] = offsetof(struct timed_item, track);
    layout.key_offsets[layout.key_count++] = offsetof(struct timed_item, time);
    return disk_sort_new_keyed(&layout, by_track ? by_track_and_time : by_time, MERGE_BYTES);
}

#include "formats/util/timed_item.h"

#include <stddef.h>

#include "analysis/slices/event_stub.h"

enum { MERGE_BYTES = 64 << 20 };

static int by_time(const void *left, const void *right)
{
    const struct timed_item *a = left, *b = right;

    return COMPARE(a->time, b->time);
}

static int by_time_and_end(const void *left, const void *right)
{
    const struct timed_item *a = left, *b = right;

    return a->time != b->time ? by_time(a, b) : COMPARE(b->end, a->end);
}

static int by_track_and_time(const void *left, const void *right)
{
    const struct timed_item *a = left, *b = right;

    if (a->track != b->track)
        return a->track < b->track ? -1 : 1;
    return by_time(a, b);
}

struct disk_sort *timed_item_sorter_new(enum timed_order order)
{
    static const GCompareFunc comparisons[] = {[TIMED_BY_TIME] = by_time,
                                               [TIMED_BY_TRACK] = by_track_and_time,
                                               [TIMED_BY_TIME_AND_END] = by_time_and_end};
    struct disk_sort_layout layout = {.item_size = sizeof(struct timed_item),
                                      .payload_size_offset = offsetof(struct timed_item, size)};

    if (order == TIMED_BY_TRACK)
        layout.key_offsets[layout.key_count++] = offsetof(struct timed_item, track);
    layout.key_offsets[layout.key_count++] = offsetof(struct timed_item, time);
    return disk_sort_new_keyed(&layout, comparisons[order], MERGE_BYTES);
}

/* An external merge sort: it sorts any number of items in bounded memory. Items are collected in a
 * batch. Each full batch is sorted and written to a scratch file as a run, and the runs are merged
 * as the items are taken out.
 *
 * Items that compare equal keep the order in which they were added. A sorter serves one thread at
 * a time. */
#ifndef ANALYSIS_SLICES_SORTER_H
#define ANALYSIS_SLICES_SORTER_H

#include <glib.h>

enum { SORTER_MEMORY = 32 << 20, SORTER_MAX_KEYS = 2 };

struct disk_sort;

/* Makes a sorter of items of one size. It holds about `memory` bytes of them, and as much again
 * while it sorts them. If they all fit, it needs no file. */
struct disk_sort *disk_sort_new(unsigned item_size, GCompareFunc compare, size_t memory);

/* Describes items that have integer keys, and a payload of any size. */
struct disk_sort_layout {
    unsigned item_size; /* without the payload; a multiple of 8 */
    /* The offsets of one or more uint64_t members, the most significant first. */
    unsigned key_count, key_offsets[SORTER_MAX_KEYS];
    /* The offset of the uint32_t member that gives the payload's size, a multiple of 8. */
    unsigned payload_size_offset;
};

/* Makes a sorter that is faster, because it sorts its batches by radix. `compare` must put the keys
 * in ascending order, and may then break ties in any way. */
struct disk_sort *disk_sort_new_keyed(const struct disk_sort_layout *layout, GCompareFunc compare,
                                      size_t memory);

void disk_sort_free(struct disk_sort *sorter);

/* Copies `item` and returns room for its payload, which the caller fills before the next call.
 * Adding ends with the first disk_sort_next(), which also reports any failure to write. */
void *disk_sort_add(struct disk_sort *sorter, const void *item);

/* Returns the next item, followed in memory by its payload. Both are valid until the next call, and
 * the caller may change the payload. Returns NULL at the end and, with `error` set, on failure. */
void *disk_sort_next(struct disk_sort *sorter, GError **error);

/* Returns the share of the items that have been taken out, from 0 to 1. */
double disk_sort_progress(const struct disk_sort *sorter);

#endif

/* Sorts any number of fixed-size items in bounded memory. What does not fit goes, in sorted runs,
 * to a scratch file. Items that compare equal keep their order. */
#ifndef ANALYSIS_SLICES_SORTER_H
#define ANALYSIS_SLICES_SORTER_H

#include <glib.h>

enum { SORTER_MEMORY = 32 << 20 };

struct disk_sort;

/* It holds about `memory` bytes of items, and as much again while it sorts them. */
struct disk_sort *disk_sort_new(unsigned item_size, GCompareFunc compare, size_t memory);
void disk_sort_free(struct disk_sort *sorter);

/* Only before the first disk_sort_next, which also reports any failure here. */
void disk_sort_add(struct disk_sort *sorter, const void *item);

/* The next item, valid until the next call. NULL at the end, and, with `error` set, on failure. */
const void *disk_sort_next(struct disk_sort *sorter, GError **error);

/* The share of the items that have been taken out. */
double disk_sort_progress(const struct disk_sort *sorter);

#endif

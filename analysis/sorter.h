/* Sorts any number of fixed-size items in bounded memory. What does not fit goes, in sorted runs,
 * to a nameless file in TMPDIR. Items that compare equal keep their order. */
#ifndef ANALYSIS_SORTER_H
#define ANALYSIS_SORTER_H

#include <glib.h>

enum { SORTER_MEMORY = 32 << 20 };

struct sorter;

/* It holds about `memory` bytes of items, and as much again while it sorts them. */
struct sorter *sorter_new(unsigned item_size, GCompareFunc compare, size_t memory);
void sorter_free(struct sorter *sorter);

/* Only before the first sorter_next, which also reports any failure here. */
void sorter_add(struct sorter *sorter, const void *item);

/* The next item, valid until the next call. NULL at the end, and, with `error` set, on failure. */
const void *sorter_next(struct sorter *sorter, GError **error);

/* The share of the items that have been taken out. */
double sorter_progress(const struct sorter *sorter);

#endif

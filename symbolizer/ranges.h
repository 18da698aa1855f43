/* Address ranges in a sorted array. Its elements are structs that start with a struct range. */
#ifndef SYMBOLIZER_RANGES_H
#define SYMBOLIZER_RANGES_H

#include <glib.h>
#include <stdint.h>

struct range {
    uint64_t start, size;
};

/* Sorts the elements by their start. Those with the same start keep their order. */
void ranges_sort(GArray *ranges);

/* Returns the element of a sorted array that starts at or contains `address`, or NULL. Ranges must
 * not nest. */
void *ranges_find(GArray *ranges, uint64_t address);

#endif

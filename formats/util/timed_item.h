/* An event, in the form in which it is sorted by time. */
#ifndef FORMATS_UTIL_TIMED_ITEM_H
#define FORMATS_UTIL_TIMED_ITEM_H

#include <stdbool.h>
#include <stdint.h>

#include "analysis/slices/sorter.h"

struct timed_item {
    uint64_t time, end;
    uint64_t track;
    uint32_t tag;  /* for the caller's use */
    uint32_t size; /* of the payload; a multiple of 8 */
};

/* Makes a sorter of timed items. The order is by time, then the later end first, so that a slice
 * comes before those inside it. With `by_track`, all of one track comes before the next. */
struct disk_sort *timed_item_sorter_new(bool by_track);

#endif

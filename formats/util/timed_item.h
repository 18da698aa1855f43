/* An event, in the form in which it is sorted by time. */
#ifndef FORMATS_UTIL_TIMED_ITEM_H
#define FORMATS_UTIL_TIMED_ITEM_H

#include <stdint.h>

#include "analysis/slices/sorter.h"

struct timed_item {
    uint64_t time, end;
    uint64_t track;
    uint32_t tag;  /* for the caller's use */
    uint32_t size; /* of the payload; a multiple of 8 */
};

enum timed_order {
    TIMED_BY_TIME,
    TIMED_BY_TRACK,        /* all of one track before the next, and each by time */
    TIMED_BY_TIME_AND_END, /* at the same time, the later end first */
};

/* Makes a sorter of timed items. Those that tie stay in the order in which they were added. */
struct disk_sort *timed_item_sorter_new(enum timed_order order);

#endif

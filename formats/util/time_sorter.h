/* Sorts more items than fit in memory: batches are sorted into runs in a scratch file, and the
 * runs merged. The order is by time, then the later end first, then as they were added.
 * Unlike analysis/slices/sorter.h it knows its key, which makes it fast, and items may carry a
 * payload. */
#ifndef FORMATS_UTIL_TIME_SORTER_H
#define FORMATS_UTIL_TIME_SORTER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct sort_item {
    uint64_t time, end;
    uint32_t track;
    uint32_t tag;    /* the caller's */
    uint32_t size;   /* of the payload; a multiple of 8, at most TIME_SORTER_MAX_PAYLOAD */
    uint32_t offset; /* the sorter's */
};

enum { TIME_SORTER_MAX_PAYLOAD = 2 << 20 };

struct time_sorter;

/* With `by_track`, all of one track comes before the next. */
struct time_sorter *time_sorter_new(bool by_track, GError **error);
void time_sorter_free(struct time_sorter *sorter);

/* Returns where to put the payload. */
void *time_sorter_add(struct time_sorter *sorter, const struct sort_item *item);

/* Ends the adding. Each item is followed in memory by its payload, and lasts until the next call.
 * NULL at the end and, with `error` set, on failure. */
struct sort_item *time_sorter_next(struct time_sorter *sorter, GError **error);

#endif

/* Pairs the begin and end events of asynchronous spans, in whatever order the file has them.
 *
 * Perfetto puts all spans with one id on one track, whatever their process. An end event belongs to
 * the latest open span that has its id, category and name, and if there is a choice its process. */
#ifndef ANALYSIS_SLICES_ASYNC_WALK_H
#define ANALYSIS_SLICES_ASYNC_WALK_H

#include "analysis/slices/sorter.h"
#include "fxt/record.h"

/* It has no padding, because a sorter writes it to a file. */
struct async_stub {
    struct fxt_thread thread;
    uint64_t id, time, offset;
    uint32_t label; /* a hash of the category and the name */
    uint32_t type;  /* enum fxt_event_type */
};

/* Whether the record is the begin or the end event of a span. */
static inline bool is_async_edge(const struct fxt_record *record)
{
    return record->kind == FXT_EVENT && (record->event.type == FXT_EVENT_ASYNC_BEGIN ||
                                         record->event.type == FXT_EVENT_ASYNC_END);
}

/* Returns a sorter for the two functions below. The caller frees it. */
struct disk_sort *async_sorter_new(void);
void async_sorter_add(struct disk_sort *sorter, const struct fxt_record *edge, uint64_t offset);

/* Either event is NULL if it is missing. `nests` is false if the span cannot be drawn on the track
 * of its id: it ends while a later span goes on, or lies deeper than Perfetto shows. */
typedef void async_visitor(void *context, const struct async_stub *begin,
                           const struct async_stub *end, bool nests);

/* Empties the sorter. Returns false, with `error` set, if that fails. */
bool async_walk(struct disk_sort *sorter, async_visitor *visit, void *context, GError **error);

#endif

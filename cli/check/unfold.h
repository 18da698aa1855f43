/* Reopens the blocks (see fold.h) in which some other stub begins or ends, by reading their events
 * again. Each of the other blocks can then be checked as if it were a single slice. */
#ifndef CLI_CHECK_UNFOLD_H
#define CLI_CHECK_UNFOLD_H

#include "analysis/slices/event_stub.h"
#include "analysis/slices/passes.h"

/* Moves the stubs of `folded` to `unfolded`, with those of its events in place of each reopened
 * block. Both are an event_stub_sorter_by_time. */
bool unfold_blocks(const struct passes *passes, struct disk_sort *folded,
                   struct disk_sort *unfolded, GError **error);

/* Whether the record is a complete event with times that Perfetto accepts. */
static inline bool is_valid_slice(const struct fxt_record *record)
{
    return record->kind == FXT_EVENT && record->event.type == FXT_EVENT_COMPLETE &&
           record->time <= record->event.end_time && record->event.end_time <= INT64_MAX;
}

#endif

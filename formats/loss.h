/* How a timeline shows that events were dropped: an instant event with their number. */
#ifndef FORMATS_LOSS_H
#define FORMATS_LOSS_H

#include "fxt/record.h"

#define LOSS_CATEGORY "fxtprof"
#define LOSS_NAME "events lost"
#define LOSS_ARGUMENT "count"

/* 0 for any other record. */
static inline uint64_t events_lost(const struct fxt_record *record)
{
    if (record->kind != FXT_EVENT || record->event.type != FXT_EVENT_INSTANT ||
        !fxt_string_is(record->name, LOSS_NAME))
        return 0;
    if (record->argument_count > 0 && record->arguments[0].type == FXT_ARGUMENT_UINT64)
        return record->arguments[0].unsigned_value;
    return 1;
}

#endif

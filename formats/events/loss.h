/* How a trace shows that events were dropped. An imported one knows when, and has an instant event
 * with their number. A recorded one has the number in its profile's notes. */
#ifndef FORMATS_EVENTS_LOSS_H
#define FORMATS_EVENTS_LOSS_H

#include "analysis/profile/profile.h"
#include "fxt/record.h"

#define LOSS_CATEGORY "fxtprof"
#define LOSS_NAME "events lost"
#define LOSS_ARGUMENT "count"

/* Returns how many dropped events the record reports, or 0 if it is not such a record. */
static inline uint64_t events_lost(const struct fxt_record *record)
{
    if (record->kind != FXT_EVENT || record->event.type != FXT_EVENT_INSTANT ||
        !fxt_string_is(record->name, LOSS_NAME))
        return 0;
    if (record->argument_count > 0 && record->arguments[0].type == FXT_ARGUMENT_UINT64)
        return record->arguments[0].unsigned_value;
    return 1;
}

/* Returns how many dropped events a profile reports. */
static inline uint64_t profile_events_lost(const struct profile *profile)
{
    uint64_t lost = 0;

    for (guint i = 0; i < profile->notes->len; i++) {
        const struct profile_note *note = PROFILE_ROW(profile->notes, note, i);

        if (note->text && g_str_has_prefix(note->text, PROFILE_EVENTS_LOST))
            lost += note->lost;
    }
    return lost;
}

#endif

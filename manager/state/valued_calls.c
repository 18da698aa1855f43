#include "manager/state/valued_calls.h"

#include "manager/values/open_values.h"
#include "manager/values/value_store.h"

/* Consumes the reference. */
static void keep(struct recording *recording, const struct track *track, struct call_values *values,
                 bool is_on_timeline)
{
    if (!recording_live(recording))
        value_store_add(recording_family(recording, FAMILY_VALUES), values);
    else if (is_on_timeline)
        live_archive_add_valued_call(recording_live(recording), (struct track *)track, values);
    else
        call_values_release(values);
}

void valued_call_flush(struct recording *recording, const struct track *track)
{
    bool is_on_timeline;
    struct call_values *values = open_values_stop_waiting(track, &is_on_timeline);

    if (values)
        keep(recording, track, values, is_on_timeline);
}

bool valued_call_end(struct recording *recording, struct track *track, const struct call *call,
                     bool is_on_timeline)
{
    struct call_ref *ref = track->top->ref;
    bool is_complete;

    if (!ref && (!is_on_timeline || call_duration(call) < value_store_threshold(recording_family(
                                                              recording, FAMILY_VALUES))))
        return false;
    valued_call_flush(recording, track);
    struct call_values *values = open_values_copy(track, call, &is_complete);
    if (ref)
        ref->values = call_values_acquire(values);
    if (is_complete)
        keep(recording, track, values, is_on_timeline);
    else
        open_values_await_result(track, values, is_on_timeline);
    return recording_live(recording);
}

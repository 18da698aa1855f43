/* Ends whatever is open on the attached track when its thread or its interval ends: blocking calls,
 * annotated durations and calls. All are marked as unfinished. A `time` of 0 means that the moment
 * is not known, and they end at the track's last event. */
#ifndef MANAGER_EVENTS_TRACK_END_H
#define MANAGER_EVENTS_TRACK_END_H

#include "manager/state/decode_context.h"

/* They end at `time`, or when their interval stopped if that was earlier. The track goes on. */
void end_open_slices(struct decoder *decoder, uint64_t time);

/* The same, and then the track is detached and ended. Does nothing if no track is attached. */
void end_attached_track(struct decoder *decoder, uint64_t time);

#endif

/* Sends the values of a call that has ended on to the timeline. For the thread that has the track.
 */
#ifndef MANAGER_STATE_VALUED_CALLS_H
#define MANAGER_STATE_VALUED_CALLS_H

#include "manager/state/recording.h"

/* For the track's innermost call, which has values and is ending. Returns whether they take the
 * call to the timeline with them, as they do if that is written as the run goes. */
bool valued_call_end(struct recording *recording, struct track *track, const struct call *call,
                     bool is_on_timeline);

/* The call that ended last gets no result from now on. */
void valued_call_flush(struct recording *recording, const struct track *track);

#endif

/* How far back a flight recording goes. A busy thread wraps its ring sooner than a quiet one, so
 * this differs from thread to thread. For the main thread, which is the only one to decode
 * rings. */
#ifndef MANAGER_STATE_COVERAGE_H
#define MANAGER_STATE_COVERAGE_H

#include "manager/state/recording.h"

extern const struct event_family COVERAGE_FAMILY;

/* For a track that has ended, and whose events are known from the time `from` on. */
void coverage_add(struct recording *recording, struct track *track, uint64_t from, bool wrapped);

/* Where the window begins, so that what is not kept in rings can be cut to it. It is 0 until a ring
 * is known to have wrapped. */
uint64_t coverage_start(const struct recording *recording);

/* Whether some thread's ring has lost events that are later than another thread's first. */
bool coverage_is_uneven(const struct recording *recording);

#endif

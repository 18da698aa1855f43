/* Fibers. Each has its own track, which is parked under a token while no thread runs the fiber, and
 * is reused by a later fiber once this one is over. A thread's own stack is parked in the same way.
 *
 * If a fiber moves to another thread, the old thread's events must be read first. So an event that
 * names a token which is not parked yet only sets the thread's `awaited_token`, and is read
 * again. */
#ifndef MANAGER_EVENTS_FIBERS_H
#define MANAGER_EVENTS_FIBERS_H

#include "manager/state/decode_context.h"

extern const struct event_family FIBER_FAMILY;

/* Attaches a track for a fiber that is new at `time`. */
void fibers_attach_new(struct decoder *decoder, uint64_t time);

/* Makes up for switches that were not seen, so that the thread is on a fiber if `on_fiber` and on
 * its own stack otherwise. If its own track cannot be found, no track is left attached. */
void fibers_reconcile(struct decoder *decoder, bool on_fiber, uint64_t time);

/* Returns a new list of the parked tracks. The workers must be paused while those are used. */
GList *fibers_parked(const struct process_state *process);

#endif

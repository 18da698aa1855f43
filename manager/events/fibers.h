/* Fibers. Each has a track of its own, which is parked under a token while no thread runs it, and
 * goes to a later fiber once it is over. A thread's own stack is parked in the same way. */
#ifndef MANAGER_EVENTS_FIBERS_H
#define MANAGER_EVENTS_FIBERS_H

#include "manager/drain/decoder.h"

void on_suspend(struct decoder *decoder, const struct event *event);

/* If the token is not parked yet, these only set the writer's `awaited_token`. */
void on_resume(struct decoder *decoder, const struct event *event);
void on_discard(struct decoder *decoder, const struct event *event);

/* Attaches a track for a fiber that is new at `time`. */
void fibers_attach_new(struct decoder *decoder, uint64_t time);

/* Makes up for switches that were not seen. With `on_fiber` false, it leaves no track attached if
 * the thread's own is nowhere to be found. */
void fibers_settle(struct decoder *decoder, bool on_fiber, uint64_t time);

/* Ends the tracks that are parked or idle, once all of the provider's readers are finished. */
void fibers_end_all(struct provider *provider, uint64_t time);

#endif

/* Handlers for the events of protocol/blocking.h. */
#ifndef MANAGER_WAITS_BLOCKING_EVENTS_H
#define MANAGER_WAITS_BLOCKING_EVENTS_H

#include "manager/drain/decoder.h"

void on_wait(struct decoder *decoder, const struct event *event);
void on_io(struct decoder *decoder, const struct event *event);
void on_unblock(struct decoder *decoder, const struct event *event);
void on_release(struct decoder *decoder, const struct event *event);
void on_take(struct decoder *decoder, const struct event *event);

/* For EVENT_THREAD_END, which is what a join waits for. */
void release_joiner(struct decoder *decoder, const struct event *event);

/* The track's thread is stuck in the calls that it has not returned from. They end at its `time`,
 * with the thread or, if `interval` is not 0, with that interval. */
void end_blocking_calls(struct decoder *decoder, uint32_t interval);

/* What became of them is not known. */
void forget_blocking_calls(struct decoder *decoder);

#endif

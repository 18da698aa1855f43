/* Waits and I/O: the events of protocol/waits/blocking.h. */
#ifndef MANAGER_WAITS_BLOCKING_EVENTS_H
#define MANAGER_WAITS_BLOCKING_EVENTS_H

#include "manager/state/decode_context.h"

extern const struct event_family WAIT_FAMILY;

/* For EVENT_THREAD_END: a thread's end is the release that a join waits for. */
void release_joiner(struct decoder *decoder, const struct event *event);

/* Ends, as stuck, the blocking calls that the attached track has not returned from. They end at its
 * `time`. `interval` is the interval whose end found them stuck, or 0 if the thread has ended. */
void end_blocking_calls(struct decoder *decoder, uint32_t interval);

/* Drops them instead, for when it is not known how they ended. */
void forget_blocking_calls(struct decoder *decoder);

/* The same for a thread that has ended by itself, as an OpenMP worker does at its last barrier. */
void end_blocking_calls_with_thread(struct decoder *decoder);

/* That time is no part of the open calls' waits. */
void add_stall_to_blocking_calls(struct track *track, uint64_t ns);

/* What the track waits for, if it blocks now. */
enum off_cpu_kind reason_for_blocking(const struct track *track);

#endif

/* Applies a process's allocations and frees to its heap, in the order of its sequencer. */
#ifndef MANAGER_HEAP_HEAP_EVENTS_H
#define MANAGER_HEAP_HEAP_EVENTS_H

#include "manager/state/decode_context.h"

extern const struct event_family HEAP_FAMILY;

/* The fast path. Takes frees, and allocations whose stacks are numbers, for as long as their stamps
 * are within `window`. Returns the first slot that it has not taken. */
const struct slot *heap_events_run(struct decoder *decoder, const struct time_piece *window,
                                   uint8_t generation, const struct slot *slot,
                                   const struct slot *end);

#endif

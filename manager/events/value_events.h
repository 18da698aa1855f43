/* The arguments and results of calls; see protocol/values/capture.h. The family's state is a struct
 * value_store. */
#ifndef MANAGER_EVENTS_VALUE_EVENTS_H
#define MANAGER_EVENTS_VALUE_EVENTS_H

#include "manager/state/decode_context.h"

extern const struct event_family VALUE_FAMILY;

/* The fast path. Most calls are too short for their values to be kept, and make no other event. If
 * `slot` starts the values of such a call, this returns its exit. Otherwise it returns `slot`. */
const struct slot *value_events_skip(const struct decoder *decoder, const struct time_piece *window,
                                     uint8_t generation, const struct slot *slot,
                                     const struct slot *end);

#endif

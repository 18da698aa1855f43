/* Joins the two ends of a flow between threads, which may be decoded in either order. An end whose
 * partner never comes is kept as a plain slice. Safe on any thread. */
#ifndef MANAGER_EVENTS_THREAD_FLOWS_H
#define MANAGER_EVENTS_THREAD_FLOWS_H

#include "manager/state/recording.h"

extern const struct event_family THREAD_FLOW_FAMILY;

enum flow_end { FLOW_END_CAUSE, FLOW_END_EFFECT };

/* An id is unique within its scope, such as the provider that made it up. */
struct thread_flow_id {
    uint64_t scope, id;
};

/* Consumes the reference to `event`. */
void thread_flows_add(struct recording *recording, struct thread_flow_id id, enum flow_end end,
                      struct timeline_event *event);

#endif

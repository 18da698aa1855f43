/* Joins the two ends of an arrow, which come from different threads and may be decoded in either
 * order. An end whose other end never comes is kept as a plain slice. Safe on any thread. */
#ifndef MANAGER_EVENTS_THREAD_FLOWS_H
#define MANAGER_EVENTS_THREAD_FLOWS_H

#include "manager/timeline/timeline_event.h"

struct thread_flows;

enum flow_end { FLOW_END_CAUSE, FLOW_END_EFFECT };

/* Ids are unique within their scope, such as the provider that made them up. */
struct thread_flow_id {
    uint64_t scope, id;
};

/* `keep` takes over each finished event. */
struct thread_flows *thread_flows_new(void (*keep)(void *context, struct timeline_event *event),
                                      void *context);
void thread_flows_free(struct thread_flows *thread_flows);

/* Takes over the reference. */
void thread_flows_add(struct thread_flows *thread_flows, struct thread_flow_id id,
                      enum flow_end end, struct timeline_event *event);

/* Gives up on the ends that are still missing. */
void thread_flows_flush(struct thread_flows *thread_flows);

#endif

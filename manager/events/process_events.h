/* The flow from the call that makes a child process to the start of that process. */
#ifndef MANAGER_EVENTS_PROCESS_EVENTS_H
#define MANAGER_EVENTS_PROCESS_EVENTS_H

#include "manager/events/thread_flows.h"

extern const struct event_family PROCESS_FAMILY;

/* The flow is identified by the provider that was granted for the child. Its scope is 0, which is
 * no provider's id. */
static inline struct thread_flow_id child_flow_id(uint64_t granted_id)
{
    return (struct thread_flow_id){0, granted_id};
}

#endif

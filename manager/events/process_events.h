/* The handlers for the two ends of the arrow from a parent to its child process. */
#ifndef MANAGER_EVENTS_PROCESS_EVENTS_H
#define MANAGER_EVENTS_PROCESS_EVENTS_H

#include "manager/drain/decoder.h"

/* A birth goes by the id of the provider that was granted for it. No provider has the scope 0. */
static inline struct thread_flow_id birth_arrow(uint64_t birth)
{
    return (struct thread_flow_id){0, birth};
}

void on_process_create(struct decoder *decoder, const struct event *event);
void on_process_start(struct decoder *decoder, const struct event *event);

#endif

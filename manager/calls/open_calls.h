#ifndef MANAGER_CALLS_OPEN_CALLS_H
#define MANAGER_CALLS_OPEN_CALLS_H

#include "manager/calls/stack_table.h"
#include "manager/calls/track.h"

/* Interns the calls that are open on a track. Only the thread that has the track attached to a
 * shard may call it. */
const struct stack *stack_of_open_calls(struct stack_table *stacks, struct track *track);

#endif

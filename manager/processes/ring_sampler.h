/* MUTE=auto for a flight recorder. Nobody drains its rings, so now and then part of one is counted
 * in a separate shard, only to choose what to mute. For the main thread. */
#ifndef MANAGER_PROCESSES_RING_SAMPLER_H
#define MANAGER_PROCESSES_RING_SAMPLER_H

#include "manager/processes/provider_table.h"

struct ring_sampler;

/* It works on timers of the main loop, until it is freed. */
struct ring_sampler *ring_sampler_new(struct provider_table *providers);
void ring_sampler_free(struct ring_sampler *sampler);

#endif

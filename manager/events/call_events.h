/* Entries into functions, exits and jumps, whatever recorded them, and what recording them
 * costs. */
#ifndef MANAGER_EVENTS_CALL_EVENTS_H
#define MANAGER_EVENTS_CALL_EVENTS_H

#include "manager/state/recording.h"

extern const struct event_family CALL_FAMILY;

/* Counts calls that the program made but could not write. Safe on any thread. */
void calls_add_dropped(struct recording *recording, uint64_t count);

/* The average cost of one call's hooks so far, in nanoseconds. Safe on any thread. */
uint64_t calls_probe_ns(const struct recording *recording);

/* Adds the calls of these shards to the profile, with the muted functions and the hooks' cost. */
void calls_export(struct recording *recording, struct shard_pool *shards, struct profile *profile);

#endif

#ifndef MANAGER_WAITS_OBJECT_NAMES_H
#define MANAGER_WAITS_OBJECT_NAMES_H

#include "manager/state/process_state.h"

/* What to call the object at an address: its variable ("pool+0x40"), else where it was allocated
 * ("pool_new (pool.c:12)+0x40"), else the address. The name lasts as long as the session.
 *
 * Only in a step of the provider's sequencer. `cache` is a direct hash table for its own use. */
const char *name_object(struct process_state *process, GHashTable *cache, uint64_t address,
                        uint64_t ticks);

#endif

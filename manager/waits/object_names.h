#ifndef MANAGER_WAITS_OBJECT_NAMES_H
#define MANAGER_WAITS_OBJECT_NAMES_H

#include "manager/state/process_state.h"

/* Names the object at an address: by its variable or its block, as symbolizer/objects.h does, else
 * by the address. The name lasts until the recording is reset.
 *
 * The sequencer's lock must be held. `cache` is a direct hash table that only this function
 * uses. */
const char *name_object(struct process_state *process, GHashTable *cache, uint64_t address,
                        uint64_t ticks);

/* Names an object that is in no variable or block. The caller frees the name. */
char *name_address(uint64_t address, uint64_t main_stack_top);

#endif

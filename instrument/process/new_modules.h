/* Patches modules as they are loaded, and only while no other thread can be running their code. */
#ifndef INSTRUMENT_PROCESS_NEW_MODULES_H
#define INSTRUMENT_PROCESS_NEW_MODULES_H

#include <stdbool.h>
#include <stdint.h>

/* For those that the program starts with. Call it once, before their constructors. */
void new_modules_patch_first(void);

/* For those of a dlopen. `caller` is an address in the one whose _init is running. */
void new_modules_patch(uint64_t caller, bool is_for_runtime);

/* For those of a dlmopen, whose _init does not call us. Call it within loader_lock_run, before any
 * dlsym has returned an address in them. */
void new_modules_patch_namespaces(void);

#endif

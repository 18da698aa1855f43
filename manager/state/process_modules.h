/* The one way in which a module enters or leaves a process, so that its names and its filters
 * always come together. Safe on any thread.
 *
 * A process announces most modules as it loads them. It misses those that were linked without the
 * C start-up files, and all of them if the program defines __gmon_start__. Those are found in
 * /proc/PID/maps. */
#ifndef MANAGER_STATE_PROCESS_MODULES_H
#define MANAGER_STATE_PROCESS_MODULES_H

#include "manager/modules/module_files.h"
#include "manager/state/process_state.h"

/* Does nothing if the module has been found already. */
void process_load_module(struct process_state *process, const struct mapping *mapping);

/* `start` is that of its mapping. */
void process_unload_module(struct process_state *process, uint64_t start);

/* Loads the unannounced module at `address`, or with ANY_ADDRESS all of them. Ask for all only when
 * the process is ending: one that is about to be announced would lose the name that the loader has
 * for it, since /proc gives paths with their links resolved. */
void process_scan_modules(struct process_state *process, uint64_t address);

/* As address_space_find, but it scans for modules before it gives up. */
bool process_find_mapping(struct process_state *process, uint64_t address, uint64_t ticks,
                          struct mapping *mapping);

#endif

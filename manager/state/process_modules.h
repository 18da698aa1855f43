/* Modules that their process never announced: those linked without the C start-up files, and all
 * that are opened by a program with a __gmon_start__ of its own. Safe on any thread. */
#ifndef MANAGER_STATE_PROCESS_MODULES_H
#define MANAGER_STATE_PROCESS_MODULES_H

#include <sys/types.h>

#include "manager/modules/address_space.h"

/* Adds those that the process has mapped now. */
void unseen_modules_add(struct address_space *space, struct symbol_registry *symbols, pid_t pid);

/* As address_space_find, but it looks for such modules before it gives up. */
bool unseen_modules_find(struct address_space *space, struct symbol_registry *symbols, pid_t pid,
                         uint64_t address, uint64_t ticks, struct mapping *mapping);

#endif

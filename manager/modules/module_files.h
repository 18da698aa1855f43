/* Opens the files that a process has loaded. That is done at once, since they may have been deleted
 * or rebuilt by the time that their symbols are needed. Safe on any thread. */
#ifndef MANAGER_MODULES_MODULE_FILES_H
#define MANAGER_MODULES_MODULE_FILES_H

#include <sys/types.h>

#include "manager/modules/address_space.h"

enum { ANY_ADDRESS = 0 };

/* `path` is as the process's loader has it: perhaps relative, and empty for the executable. */
struct module *module_of_process(struct symbol_registry *symbols, pid_t pid, const char *path,
                                 struct fxt_bytes build_id);

/* Returns a new array of struct mapping: the modules in /proc/PID/maps that `space` does not have.
 * Unless `address` is ANY_ADDRESS, only the one whose code holds it is wanted. */
GArray *modules_missing_from(struct address_space *space, struct symbol_registry *symbols,
                             pid_t pid, uint64_t address);

#endif

/* Opens the files that a process has loaded, while it waits: by the time their names are wanted
 * they may have been deleted or rebuilt. */
#ifndef MANAGER_MODULES_MODULE_FILES_H
#define MANAGER_MODULES_MODULE_FILES_H

#include <sys/types.h>

#include "manager/modules/symbol_registry.h"

/* `path` is as the process's loader has it: perhaps relative, and empty for the executable. */
struct module *module_of_process(struct symbol_registry *symbols, pid_t pid, const char *path,
                                 struct fxt_bytes build_id);

#endif

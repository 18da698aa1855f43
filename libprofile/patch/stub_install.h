/* Patches a module by the manager's plan, and frees its stubs when it is unloaded. */
#ifndef LIBPROFILE_PATCH_STUB_INSTALL_H
#define LIBPROFILE_PATCH_STUB_INSTALL_H

#include "libprofile/process/modules.h"
#include "protocol/patch_plan.h"

/* No other thread may be running the module's code. `is_for_runtime` says that only we have loaded
 * it. It waits for the plan, and tells the manager how it went. Returns whether the module has
 * detours, all in place. */
bool stubs_install(const struct loaded_module *module, bool is_for_runtime,
                   const void *const hooks[STUB_HOOKS]);

/* Call this for a module that has been unloaded, before another can be patched in its place. */
void stubs_free(uint64_t module_start);

#endif

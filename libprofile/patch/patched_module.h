/* A module that has a stub area, and the changing of its functions between their own code and their
 * patches. Hold the code lock for all of this. */
#ifndef LIBPROFILE_PATCH_PATCHED_MODULE_H
#define LIBPROFILE_PATCH_PATCHED_MODULE_H

#include "libprofile/patch/code_edit.h"
#include "libprofile/patch/debugger.h"
#include "libprofile/process/modules.h"
#include "libprofile/sys/stub_areas.h"
#include "protocol/actions.h"

/* All that it points to lasts for as long as the module is loaded. */
struct patched_module {
    const struct plan_header *plan; /* relocated */
    struct loaded_module loaded;
    struct debugger_entry debugger;
    atomic_bool stays_patched; /* undoing has failed; it may be read without the lock */
};

/* By the index of the stub area. */
extern INTERNAL struct patched_module patched_modules[MAX_STUB_AREAS];

struct patch_totals {
    struct edit_result edit;
    uint32_t altered; /* functions that were passed over, since their code was not as expected */
    uint32_t detours, altered_detours; /* of the functions that were changed, and of those */
};

/* The first patches all functions but those that are hidden for good and have no detour, and the
 * second undoes the patches of those. `actions` may be NULL for the first. */
struct patch_totals patched_module_apply(const struct patched_module *module,
                                         const struct action_table *actions);
struct patch_totals patched_module_undo(const struct patched_module *module,
                                        const struct action_table *actions);

/* Whether the running code of the function that starts there has patches to undo. It needs no lock,
 * but the module must stay loaded. */
bool patched_module_has(const struct patched_module *module, uint64_t function);

#endif

/* The plan for each module that PATCH or ARGS chooses, and what became of it in the processes.
 * Patched code outlives a reset of the recording, and so does all this. For the main thread. */
#ifndef MANAGER_FILTER_PATCH_PLANS_H
#define MANAGER_FILTER_PATCH_PLANS_H

#include "manager/filter/patch_choice.h"
#include "manager/modules/stub_map.h"
#include "manager/shm/arena.h"
#include "manager/values/value_layout.h"
#include "protocol/patch_plan.h"

struct patch_plans;

/* The arguments must outlive the plans. */
struct patch_plans *patch_plans_new(struct patch_choice *choice, struct symbol_registry *symbols,
                                    struct value_layouts *layouts);
void patch_plans_free(struct patch_plans *plans);

/* The first call for a module plans it, and copies the plan to a block of the arena that is never
 * released. So does a call after the file that `pid` sees at its path has changed. Returns NULL if
 * there is nothing to patch in it. */
const struct plan_grant *patch_plans_grant(struct patch_plans *plans, struct module *module,
                                           pid_t pid, struct arena *arena);

/* Records that a process has asked for the module's plan. */
void patch_plans_add_request(struct patch_plans *plans, struct module *module,
                             const struct patch_request *request);

/* Records that a process was refused the module's plan because of its seccomp filter. */
void patch_plans_withhold(struct patch_plans *plans, struct module *module);

/* Records what a process says that it did with the module's plan. It ignores a result that is not
 * valid, or for which no plan was granted. */
void patch_plans_add_result(struct patch_plans *plans, struct module *module,
                            const struct patch_result *result);

/* Whether some process has patched the allocator that is linked into the module. */
bool patch_plans_has_detours(const struct patch_plans *plans, const struct module *module);

/* Records where a process has put its copy of the module's plan. Any thread may read the places. */
void patch_plans_add_stubs(struct patch_plans *plans, const struct mapping *mapping,
                           uint64_t stubs);
struct stub_map *patch_plans_places(const struct patch_plans *plans);

/* Gives the profile the count of patched functions and the table of unpatched ones, and warns of
 * the chosen modules that were not patched. */
void patch_plans_export(struct patch_plans *plans, struct profile *profile,
                        struct diagnostics *diagnostics);

#endif

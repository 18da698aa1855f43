/* What the planner is to capture for the functions that ARGS names, and what the user should know
 * of those that lack values. For the main thread. */
#ifndef MANAGER_FILTER_VALUE_PLANS_H
#define MANAGER_FILTER_VALUE_PLANS_H

#include "manager/filter/patch_choice.h"
#include "manager/values/value_layout.h"
#include "planner/planner.h"

struct value_plans;

/* The arguments must outlive the plans. */
struct value_plans *value_plans_new(struct symbol_registry *symbols, struct value_layouts *layouts);
void value_plans_free(struct value_plans *plans);

/* Returns a new table for the `captures` of a struct plan_request, or NULL if the module has none.
 */
GHashTable *value_plans_captures(struct value_plans *plans, struct module *module,
                                 const struct module_choice *chosen);

/* Notes the functions whose values the plan has left out. */
void value_plans_add_plan(struct value_plans *plans, struct module *module,
                          const struct plan *plan);

void value_plans_report(const struct value_plans *plans, struct diagnostics *diagnostics);

#endif

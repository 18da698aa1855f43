/* What the settings (ONLY, EXCLUDE, DEPTH, TRIGGER) say about particular functions, resolved to
 * addresses one module at a time. Safe on any thread. */
#ifndef MANAGER_FILTER_RULES_H
#define MANAGER_FILTER_RULES_H

#include "manager/modules/symbol_registry.h"
#include "manager/util/diagnostics.h"
#include "protocol/actions.h"
#include "support/patterns.h"

struct rules;

struct function_action {
    uint64_t address; /* in the module's file */
    unsigned action;
};

/* The rules keep no pointer into the settings. A setting that cannot be used is ignored. */
struct rules *rules_new(const struct settings *settings);
void rules_free(struct rules *rules);

/* A message for each setting that was ignored. The array is valid until the rules are replaced. */
const GPtrArray *rules_problems(struct rules *rules);

/* Makes `rules` say what `newer` says, and frees `newer`. */
void rules_replace(struct rules *rules, struct rules *newer);

/* Whether the hooks have anything to do besides recording. */
bool rules_are_in_force(struct rules *rules);

struct action_policy rules_policy(struct rules *rules);

/* A new reference to an array of struct function_action: the module's functions that have one. */
GArray *rules_resolve(struct rules *rules, struct symbol_registry *symbols, struct module *module);

/* The action of the module's function at `address` in its file, or 0. */
unsigned rules_action_at(struct rules *rules, struct symbol_registry *symbols,
                         struct module *module, uint64_t address);

/* Whether any setting has patterns. */
bool rules_choose_functions(struct rules *rules);

/* The number, from 1, of the first trigger that matches an annotated duration; 0 if none does. */
unsigned rules_trigger_for(struct rules *rules, const char *name);

/* Whether that trigger's pattern has matched a function or an annotation so far. */
bool rules_trigger_has_matched(struct rules *rules, unsigned number);

/* That trigger's limit in nanoseconds, or UINT64_MAX if no trigger has the number. */
uint64_t rules_trigger_limit(struct rules *rules, unsigned number);

/* Warns of the patterns that have matched nothing in any module, and of those that could not keep
 * to the functions that they name. */
void rules_report(struct rules *rules, struct diagnostics *diagnostics);

/* Warns of those of a setting's patterns that have matched nothing, if there are any. */
void report_unmatched_patterns(const char *setting, const struct patterns *patterns,
                               const char *hint, struct diagnostics *diagnostics);

#endif

/* What the settings say about particular functions, resolved to addresses a module at a time. For
 * the main thread. */
#ifndef MANAGER_FILTER_RULES_H
#define MANAGER_FILTER_RULES_H

#include "manager/modules/symbol_registry.h"
#include "manager/util/diagnostics.h"
#include "protocol/actions.h"
#include "protocol/annotations.h"

struct rules {
    struct action_policy policy;
    bool mutes;
    unsigned trigger_count; /* these two never change, and may be read on any thread */
    uint64_t limits_ns[MAX_TRIGGERS];
    GArray *list;
    GHashTable *resolved; /* by module */
    GPtrArray *problems;  /* a line for each setting that could not be used, and so is ignored */
};

struct function_action {
    uint64_t address; /* in the module's file */
    unsigned action;
};

/* Keeps nothing of the settings. */
struct rules *rules_new(const struct settings *settings);
void rules_free(struct rules *rules);

/* Gives the action to the functions that the list of patterns chooses, before any module is
 * resolved. `setting` is for messages, and must be static. False if the list is NULL or bad. */
bool rules_add(struct rules *rules, const char *setting, const char *list, unsigned action);

/* Whether the hooks have anything to do but record. */
bool rules_are_in_force(const struct rules *rules);

/* Of struct function_action; it lives as long as the rules. */
const GArray *rules_resolve(struct rules *rules, struct symbol_registry *symbols,
                            struct module *module);

/* The number of the first trigger that matches an annotated duration; 0 if none does. */
unsigned rules_trigger_for(struct rules *rules, const char *name);

/* Warns of the patterns that have matched nothing in any module. */
void rules_report(const struct rules *rules, struct diagnostics *diagnostics);

#endif

/* Which functions PATCH and ARGS choose, one module at a time. A module's choice is made once, and
 * lives as long as the session. Safe on any thread. */
#ifndef MANAGER_FILTER_PATCH_CHOICE_H
#define MANAGER_FILTER_PATCH_CHOICE_H

#include "manager/filter/linked_allocator.h"

struct patch_choice;

/* It never changes once it is made. Addresses are those in the module's file. */
struct module_choice {
    bool is_whole;      /* all of its functions are chosen, also those without a symbol */
    GHashTable *chosen; /* the addresses that a pattern for names or files matches */
    GHashTable *named;  /* of those, the ones that are named without a wildcard, or by ARGS */
    GHashTable *valued; /* from those that ARGS names to the count in their pattern, as an int */
    const struct linked_allocator *allocator; /* or NULL; it is followed whatever is chosen */
};

/* The choice keeps no pointer into the settings. */
struct patch_choice *patch_choice_new(const struct settings *settings,
                                      struct symbol_registry *symbols);
void patch_choice_free(struct patch_choice *choice);

/* Returns a message if the patterns could not be used and are ignored, or else NULL. */
const char *patch_choice_problem(const struct patch_choice *choice);

bool patch_choice_is_on(const struct patch_choice *choice);

/* Returns NULL if nothing in the module is to be patched. */
const struct module_choice *patch_choice_of(struct patch_choice *choice, struct module *module);

/* Returns the allocator that is linked into the module, even if nothing is patched, or NULL. It
 * lives as long as the choice. */
const struct linked_allocator *patch_choice_allocator(struct patch_choice *choice,
                                                      struct module *module);

/* Whether the function that starts at `address` is chosen. */
bool module_choice_has(const struct module_choice *chosen, uint64_t address);

/* Whether ARGS matches the function, or PATCH names it without a wildcard. */
bool patch_choice_names(struct patch_choice *choice, const struct function *function);

/* Returns a new array of the struct module that have something chosen, in the order of loading. */
GPtrArray *patch_choice_modules(struct patch_choice *choice);

/* Warns of the patterns that have matched nothing in any module. */
void patch_choice_report(struct patch_choice *choice, struct diagnostics *diagnostics);

#endif

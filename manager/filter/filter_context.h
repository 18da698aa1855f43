#ifndef MANAGER_FILTER_FILTER_CONTEXT_H
#define MANAGER_FILTER_FILTER_CONTEXT_H

#include "manager/filter/muting.h"
#include "manager/filter/patch_choice.h"
#include "manager/filter/rules.h"

/* What the action tables of all processes in a session are made from. */
struct filter_context {
    struct rules *rules;
    struct muting *muting;
    struct patch_choice *patches;
    struct symbol_registry *symbols;
    struct diagnostics *diagnostics;
};

#endif

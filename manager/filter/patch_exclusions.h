/* The functions that are never patched because of what they do, which their symbols tell. */
#ifndef MANAGER_FILTER_PATCH_EXCLUSIONS_H
#define MANAGER_FILTER_PATCH_EXCLUSIONS_H

#include "manager/modules/symbol_registry.h"

/* Returns a new table from the address of each such function to a static text, which completes
 * "left alone because ...", or to NULL if that is not worth a mention. The caller holds the
 * registry's lock. */
GHashTable *patch_exclusions_of(struct module *module);

#endif

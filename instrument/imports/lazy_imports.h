/* Which function the loader will bind an import to, at its first call. */
#ifndef INSTRUMENT_IMPORTS_LAZY_IMPORTS_H
#define INSTRUMENT_IMPORTS_LAZY_IMPORTS_H

#include <link.h>
#include <stdbool.h>

/* Where the loader looks for a module's imports. */
struct lookup_scope {
    bool is_other_namespace;
    const struct link_map *root; /* the file that dlopen was asked for, or NULL if none is known */
    bool is_deep;                /* RTLD_DEEPBIND: the root's libraries come first */
};

struct lazy_import {
    const struct link_map *module;
    struct lookup_scope scope;
    const char *name;
    const char *version; /* NULL if it asks for none */
};

/* Returns the function as if we were not loaded, or NULL if there is none or it is not known. In
 * the second case it sets `*is_in_doubt`. Call it with the loader's lock held. It may clear
 * dlerror.
 */
void *lazy_import_target(const struct lazy_import *import, bool *is_in_doubt);

#endif

/* Leads a loaded module's imports to our hooks, where the loader has not: to the import hooks, and
 * in a module of RTLD_DEEPBIND or dlmopen, which looks elsewhere first, to the exported ones too.
 * An import is rebound only to a hook that calls the function it would have reached. */
#ifndef INSTRUMENT_IMPORTS_REBINDING_H
#define INSTRUMENT_IMPORTS_REBINDING_H

#include "instrument/imports/lazy_imports.h"

/* Call it with the loader's lock held. Doing it again changes nothing. */
void rebind_imports(const struct link_map *module, struct lookup_scope scope);

#endif

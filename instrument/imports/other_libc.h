/* A namespace of dlmopen's has its own C library, with its own heap, errno and threads. Only some
 * of our hooks, which call the program's C library, can stand in for that one's functions. */
#ifndef INSTRUMENT_IMPORTS_OTHER_LIBC_H
#define INSTRUMENT_IMPORTS_OTHER_LIBC_H

#include <link.h>

#include "instrument/imports/thunks.h"

/* Call it before a namespace is created. */
void other_libc_expect(void);

/* Returns what a module of the namespace is to call in place of `real`, which may be `real` itself.
 * `hook` is the function that we export under the name. */
void *other_libc_bind(const char *name, void *real, void *hook);

#endif

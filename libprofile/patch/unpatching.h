/* Gives the functions that stay hidden their own code back, while other threads run it.
 *
 * A thread that is in one of their stubs goes on there, so the stubs stay. So do the patches that a
 * short jump leads to. A call that is open meanwhile may lose its exit, which is harmless for a
 * hidden function (see libprofile/buffer/filter.h). */
#ifndef LIBPROFILE_PATCH_UNPATCHING_H
#define LIBPROFILE_PATCH_UNPATCHING_H

#include "protocol/actions.h"

/* Call this from a stub of such a function, which proves that its module is still loaded. It undoes
 * all that is due in that module, and returns the ticks at which it began. It returns 0 if there is
 * nothing that it can do now. */
uint64_t unpatching_try(const struct action_table *table, uint64_t function);

#endif

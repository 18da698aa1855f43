/* Takes the calls of the hooks out of the running code, for functions that stay hidden.
 *
 * The manager finds the sites (protocol/hook_sites.h). Each is changed in a single byte, so another
 * thread that is running it sees either the old instruction or the new one, and both are right:
 * the hooks of a hidden function do nothing. For the same reason it does not matter which of a
 * function's sites are changed, or in which order. */
#ifndef LIBPROFILE_PATCH_PATCHING_H
#define LIBPROFILE_PATCH_PATCHING_H

#include "protocol/actions.h"

/* A hook of `function` did nothing, and will return to `return_address`. Treats the function that
 * lies there, and returns the ticks at which it began to; 0 if that was tried before or another
 * thread is at work. */
uint64_t patching_try(const struct action_table *table, uint64_t function, uint64_t return_address);

/* After an unload: new code may come to old addresses. */
void patching_forget(void);

#endif

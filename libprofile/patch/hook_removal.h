/* Takes the calls of the hooks out of the running code, for functions that stay hidden.
 *
 * The manager finds the sites (protocol/hook_sites.h). Each is changed in a single byte, so another
 * thread that is running it sees either the old instruction or the new one, and both are right:
 * the hooks of a hidden function do nothing. For the same reason it does not matter which of a
 * function's sites are changed, or in which order. */
#ifndef LIBPROFILE_PATCH_HOOK_REMOVAL_H
#define LIBPROFILE_PATCH_HOOK_REMOVAL_H

#include "protocol/actions.h"

/* Call this from a hook of the hidden `function` that will return to `return_address`. It patches
 * the sites in the function that contains that address, and returns the ticks at which it began. It
 * returns 0 if this was tried before, or another thread is patching. */
uint64_t hook_removal_try(const struct action_table *table, uint64_t function,
                          uint64_t return_address);

/* Forgets which addresses were tried. Call it after an unload, since new code may reuse them. */
void hook_removal_forget(void);

#endif

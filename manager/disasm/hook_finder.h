/* Finds the calls of the function hooks in a module's file, a function at a time. A finder has no
 * lock, so only one thread may use it at a time. */
#ifndef MANAGER_DISASM_HOOK_FINDER_H
#define MANAGER_DISASM_HOOK_FINDER_H

#include "protocol/hook_sites.h"
#include "symbolizer/machine_code.h"

struct hook_finder;

/* The finder owns `code`, and hook_finder_free() frees it. */
struct hook_finder *hook_finder_new(struct machine_code *code);
void hook_finder_free(struct hook_finder *finder);

/* Returns the hook calls that can be patched out in the function that contains `address`, including
 * those of the functions that are inlined there, and sets `count` to their number. The finder owns
 * the array, which is valid until the next call. It may be NULL if `count` is 0. */
const struct hook_site *hook_finder_near(struct hook_finder *finder, uint64_t address,
                                         size_t *count);

#endif

/* Finds the calls of the function hooks in a module's file, a function at a time. */
#ifndef MANAGER_DISASM_HOOK_FINDER_H
#define MANAGER_DISASM_HOOK_FINDER_H

#include "protocol/hook_sites.h"
#include "symbolizer/machine_code.h"

struct hook_finder;

/* Takes over `code`. */
struct hook_finder *hook_finder_new(struct machine_code *code);
void hook_finder_free(struct hook_finder *finder);

/* The sites of the function that `address` lies in, with those of all that is inlined there. They
 * are valid until the next call. */
const struct hook_site *hook_finder_near(struct hook_finder *finder, uint64_t address,
                                         size_t *count);

#endif

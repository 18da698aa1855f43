/* In a non-PIE program, the address of a library's function is the program's PLT entry for it, even
 * as seen from the library. This finds the library that the loader bound such an entry to. Safe on
 * any thread. */
#ifndef MANAGER_MODULES_IMPORTS_H
#define MANAGER_MODULES_IMPORTS_H

#include "manager/modules/address_space.h"

/* Finds or adds the function that the hooks know by `address`, which lies in `mapping`. */
struct function *function_in_process(struct symbol_registry *symbols, struct address_space *space,
                                     const struct mapping *mapping, uint64_t address);

/* Returns a new array of struct import: those that `mapping` has, or has a function for. `loaded`
 * is the process's array of struct mapping, in the order of loading. */
GArray *imports_involving(struct symbol_registry *symbols, const GArray *loaded,
                          const struct mapping *mapping);

#endif

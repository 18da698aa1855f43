/* Finds an allocator that is linked into an executable, whose functions no preload can hook. Safe
 * on any thread. */
#ifndef MANAGER_FILTER_LINKED_ALLOCATOR_H
#define MANAGER_FILTER_LINKED_ALLOCATOR_H

#include "manager/modules/symbol_registry.h"

struct linked_allocator {
    GArray *functions; /* of struct wanted_detour */
    bool exports_malloc;
    bool is_stripped; /* so only the functions that it exports are known */
    bool is_inlined;  /* so some of its calls bypass its functions */
};

/* Returns NULL if the module is no executable, or has none. A sanitizer's does not count: it reads
 * its caller's frame for its reports. */
struct linked_allocator *linked_allocator_find(struct symbol_registry *symbols,
                                               struct module *module);

/* Accepts NULL. */
void linked_allocator_free(void *allocator);

#endif

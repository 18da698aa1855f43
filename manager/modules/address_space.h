/* Which module was at an address of one process, and when. Safe on any thread.
 *
 * An address changes its meaning only when a module is unloaded, so unloads divide the life of a
 * process into map generations. Whatever was learned about an address may be cached under the
 * generation's id, which is unique in the session. */
#ifndef MANAGER_MODULES_ADDRESS_SPACE_H
#define MANAGER_MODULES_ADDRESS_SPACE_H

#include <stdbool.h>
#include <stdint.h>

#include "manager/modules/symbol_registry.h"

struct address_space;

struct mapping {
    uint64_t start, end, bias;
    struct module *module;
};

struct map_generation {
    uint64_t id;
    uint64_t first, end; /* ticks; `end` is UINT64_MAX for the present generation */
};

/* A forked child starts with the modules of `parent`. With NULL, it starts empty. */
struct address_space *address_space_new(struct address_space *parent);
void address_space_free(struct address_space *space);

/* Returns false, and changes nothing, if a module is loaded at that address already. */
bool address_space_load(struct address_space *space, const struct mapping *mapping);
void address_space_unload(struct address_space *space, uint64_t start, uint64_t ticks);

struct map_generation address_space_generation(struct address_space *space, uint64_t ticks);
bool address_space_find(struct address_space *space, uint64_t address, uint64_t ticks,
                        struct mapping *mapping);

/* Returns a new array of struct mapping: those that are loaded, and the unloaded ones that it
 * remembers. */
GArray *address_space_mappings(struct address_space *space);

#endif

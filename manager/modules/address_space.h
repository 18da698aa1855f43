/* Which module lay at an address of one process, and when.
 *
 * An address can only change its meaning when a module is unloaded, so unloads divide the life of a
 * process into map generations. Within one map generation, whatever was learned about an address
 * may be cached under the map generation's id, which is unique in the session. Safe on any thread.
 */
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
    uint64_t first, end; /* ticks; the present map generation has no end yet, so UINT64_MAX */
};

/* A forked child starts with what `parent` has loaded; NULL starts with nothing. */
struct address_space *address_space_new(struct address_space *parent);
void address_space_free(struct address_space *space);

/* Returns false, and changes nothing, if a module is loaded at that address already. */
bool address_space_load(struct address_space *space, const struct mapping *mapping);
void address_space_unload(struct address_space *space, uint64_t start, uint64_t ticks);

struct map_generation address_space_generation(struct address_space *space, uint64_t ticks);
bool address_space_find(struct address_space *space, uint64_t address, uint64_t ticks,
                        struct mapping *mapping);

/* A new array of every struct mapping that it remembers. */
GArray *address_space_mappings(struct address_space *space);

#endif

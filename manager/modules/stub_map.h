/* Where the session's processes have put their stubs and their patched modules. It is by address
 * alone, since a child inherits both unannounced. So ask only about code that is in no file, or in
 * that very module. Safe on any thread. */
#ifndef MANAGER_MODULES_STUB_MAP_H
#define MANAGER_MODULES_STUB_MAP_H

#include "manager/modules/address_space.h"
#include "protocol/patch_plan.h"

struct patched_place {
    struct mapping module;
    const struct plan_header *plan; /* not relocated */
    uint64_t stubs;                 /* where the process has its copy of that */
};

struct stub_map;

struct stub_map *stub_map_new(void);
void stub_map_free(struct stub_map *map);

/* The plan must outlive the map. The oldest places are forgotten when there are very many. */
void stub_map_add(struct stub_map *map, const struct patched_place *place);

/* Finds the place that has the address in its stubs or in its module. */
bool stub_map_find(struct stub_map *map, uint64_t address, struct patched_place *place);

#endif

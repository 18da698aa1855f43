#include "manager/modules/stub_map.h"

#include "manager/util/address_tree.h"
#include "manager/util/locked.h"

enum { MAX_RANGES = 1 << 16 };

struct entry {
    uint64_t start, end;
    struct patched_place place;
    GList age;
};

struct stub_map {
    GMutex lock;
    GTree *by_start; /* of struct entry; they do not overlap */
    GQueue by_age;
};

struct stub_map *stub_map_new(void)
{
    struct stub_map *map = g_new0(struct stub_map, 1);

    map->by_start = address_tree_new(g_free);
    return map;
}

void stub_map_free(struct stub_map *map)
{
    g_tree_unref(map->by_start);
    g_free(map);
}

static void remove_entry(struct stub_map *map, struct entry *entry)
{
    g_queue_unlink(&map->by_age, &entry->age);
    g_tree_remove(map->by_start, GSIZE_TO_POINTER(entry->start));
}

static void add_range(struct stub_map *map, uint64_t start, uint64_t end,
                      const struct patched_place *place)
{
    struct entry *entry;

    while ((entry = address_tree_before(map->by_start, end - 1)) && entry->end > start)
        remove_entry(map, entry);
    if (map->by_age.length == MAX_RANGES)
        remove_entry(map, map->by_age.head->data);
    entry = g_new(struct entry, 1);
    *entry = (struct entry){start, end, *place, {entry}};
    g_queue_push_tail_link(&map->by_age, &entry->age);
    g_tree_insert(map->by_start, GSIZE_TO_POINTER(start), entry);
}

void stub_map_add(struct stub_map *map, const struct patched_place *place)
{
    LOCKED(&map->lock);

    add_range(map, place->module.start, place->module.end, place);
    add_range(map, place->stubs, place->stubs + place->plan->frame_index, place);
}

bool stub_map_find(struct stub_map *map, uint64_t address, struct patched_place *place)
{
    LOCKED(&map->lock);
    const struct entry *entry = address_tree_before(map->by_start, address);

    if (!entry || address >= entry->end)
        return false;
    *place = entry->place;
    return true;
}

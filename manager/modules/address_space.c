#include "manager/modules/address_space.h"

#include <stdatomic.h>

#include "manager/util/locked.h"

/* Older unloads are forgotten. Only an idle thread's buffer could hold events that old, and those
 * buffers are drained at each unload. */
enum { MAX_UNLOADED = 4096 };

struct unloaded {
    struct mapping mapping;
    uint64_t ticks;
    uint64_t generation_id; /* of the map generation that this ended */
};

struct address_space {
    GMutex lock;
    GArray *loaded;   /* of struct mapping */
    GArray *unloaded; /* of struct unloaded, oldest first */
    uint64_t generation_id;
};

static uint64_t new_generation_id(void)
{
    static _Atomic uint64_t last_id;

    return ++last_id;
}

struct address_space *address_space_new(struct address_space *parent)
{
    struct address_space *space = g_new0(struct address_space, 1);

    space->loaded = g_array_new(false, false, sizeof(struct mapping));
    space->unloaded = g_array_new(false, false, sizeof(struct unloaded));
    space->generation_id = new_generation_id();
    if (parent) {
        LOCKED(&parent->lock);
        g_array_append_vals(space->loaded, parent->loaded->data, parent->loaded->len);
    }
    return space;
}

void address_space_free(struct address_space *space)
{
    g_array_unref(space->loaded);
    g_array_unref(space->unloaded);
    g_free(space);
}

static struct mapping *loaded_at(const struct address_space *space, guint index)
{
    return &g_array_index(space->loaded, struct mapping, index);
}

static struct unloaded *unloaded_at(const struct address_space *space, guint index)
{
    return &g_array_index(space->unloaded, struct unloaded, index);
}

bool address_space_load(struct address_space *space, const struct mapping *mapping)
{
    LOCKED(&space->lock);

    for (guint i = 0; i < space->loaded->len; i++)
        if (loaded_at(space, i)->start == mapping->start)
            return false;
    g_array_append_vals(space->loaded, mapping, 1);
    return true;
}

void address_space_unload(struct address_space *space, uint64_t start, uint64_t ticks)
{
    LOCKED(&space->lock);

    for (guint i = 0; i < space->loaded->len; i++) {
        if (loaded_at(space, i)->start != start)
            continue;
        struct unloaded gone = {*loaded_at(space, i), ticks, space->generation_id};
        g_array_remove_index(space->loaded, i);
        if (space->unloaded->len == MAX_UNLOADED)
            g_array_remove_index(space->unloaded, 0);
        g_array_append_val(space->unloaded, gone);
        space->generation_id = new_generation_id();
        return;
    }
}

static guint first_unload_after(const struct address_space *space, uint64_t ticks)
{
    guint index = space->unloaded->len;

    while (index > 0 && unloaded_at(space, index - 1)->ticks > ticks)
        index--;
    return index;
}

struct map_generation address_space_generation(struct address_space *space, uint64_t ticks)
{
    LOCKED(&space->lock);
    guint next = first_unload_after(space, ticks);
    uint64_t first = next > 0 ? unloaded_at(space, next - 1)->ticks : 0;

    if (next == space->unloaded->len)
        return (struct map_generation){space->generation_id, first, UINT64_MAX};
    return (struct map_generation){unloaded_at(space, next)->generation_id, first,
                                   unloaded_at(space, next)->ticks};
}

static bool take_if_holds(const struct mapping *candidate, uint64_t address, struct mapping *found)
{
    if (address < candidate->start || address >= candidate->end)
        return false;
    *found = *candidate;
    return true;
}

/* Of the modules that were ever at the address, the right one is the first to be unloaded after
 * `ticks`. */
bool address_space_find(struct address_space *space, uint64_t address, uint64_t ticks,
                        struct mapping *mapping)
{
    LOCKED(&space->lock);

    for (guint i = first_unload_after(space, ticks); i < space->unloaded->len; i++)
        if (take_if_holds(&unloaded_at(space, i)->mapping, address, mapping))
            return true;
    for (guint i = 0; i < space->loaded->len; i++)
        if (take_if_holds(loaded_at(space, i), address, mapping))
            return true;
    return false;
}

GArray *address_space_mappings(struct address_space *space)
{
    LOCKED(&space->lock);
    GArray *mappings = g_array_copy(space->loaded);

    for (guint i = 0; i < space->unloaded->len; i++)
        g_array_append_val(mappings, unloaded_at(space, i)->mapping);
    return mappings;
}

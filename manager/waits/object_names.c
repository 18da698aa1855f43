#include "manager/waits/object_names.h"

#include <inttypes.h>

#include "manager/calls/stack_export.h"
#include "manager/heap/process_memory.h"
#include "manager/waits/wait_profile.h"

/* Further into a block, an object is one of an array, and they share a name. */
enum { NAMED_OFFSETS = 4096, MAX_CACHED = 4096 };

static const char *name_variable(struct process_state *process, uint64_t address, uint64_t ticks)
{
    struct mapping mapping;

    if (!address_space_find(process->space, address, ticks, &mapping))
        return NULL;
    g_mutex_lock(&recording_symbols(process->recording)->lock);
    const char *name = symbol_file_variable(mapping.module->file, address - mapping.bias);
    g_mutex_unlock(&recording_symbols(process->recording)->lock);
    if (name)
        return name;

    /* In the form that `fxtprof symbolize` can name later. */
    g_autofree char *module = g_path_get_basename(mapping.module->path);
    g_autofree char *text = g_strdup_printf("%s+0x%" PRIx64, module, address - mapping.bias);
    return wait_profile_name(wait_profile_of(process->recording), text);
}

static char *describe_block(struct symbol_registry *symbols, const struct stack *stack,
                            uint64_t offset)
{
    g_autofree char *origin = stack_describe(symbols, stack);

    if (offset == 0)
        return g_steal_pointer(&origin);
    return offset < NAMED_OFFSETS ? g_strdup_printf("%s+0x%" PRIx64, origin, offset)
                                  : g_strconcat(origin, "+...", NULL);
}

static const char *name_block(struct process_state *process, GHashTable *cache, uint64_t address)
{
    const struct stack *stack;
    uint64_t offset;

    if (!heap_origin_of(process, address, &stack, &offset) || !stack)
        return NULL;
    void *key = GSIZE_TO_POINTER(MIN(offset, NAMED_OFFSETS) << 32 | stack->id);
    const char *name = g_hash_table_lookup(cache, key);
    if (name)
        return name;

    g_autofree char *text = describe_block(recording_symbols(process->recording), stack, offset);
    name = wait_profile_name(wait_profile_of(process->recording), text);
    if (g_hash_table_size(cache) == MAX_CACHED)
        g_hash_table_remove_all(cache);
    g_hash_table_insert(cache, key, (void *)name);
    return name;
}

const char *name_object(struct process_state *process, GHashTable *cache, uint64_t address,
                        uint64_t ticks)
{
    const char *name = name_variable(process, address, ticks);
    char text[sizeof "0x" + 16];

    if (name || (name = name_block(process, cache, address)))
        return name;
    g_snprintf(text, sizeof text, "0x%" PRIx64, address);
    return wait_profile_name(wait_profile_of(process->recording), text);
}

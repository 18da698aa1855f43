#include "manager/waits/object_names.h"

#include <inttypes.h>

#include "base/hash.h"
#include "manager/heap/process_memory.h"
#include "manager/util/locked.h"
#include "manager/waits/wait_profile.h"
#include "protocol/backtrace.h"
#include "symbolizer/objects.h"

enum { MAX_CACHED = 4096 };

/* The kernel maps nothing else this close below the main thread's stack. */
enum { MAIN_STACK_GAP = 64 << 20 };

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
                            uint64_t size, uint64_t offset)
{
    struct allocating_frame frames[MAX_BACKTRACE];
    unsigned count = 0;

    for (; stack && count < MAX_BACKTRACE; stack = stack->caller) {
        const struct function *call = stack->function;
        if (call && !call->entry_module)
            break;
        frames[count++] =
            call ? (struct allocating_frame){call->entry_module->file, call->entry_address, true}
                 : (struct allocating_frame){stack->module->file, stack->address};
    }
    if (count == 0)
        return NULL;
    LOCKED(&symbols->lock);
    return name_in_block(frames, count, size, offset);
}

static const char *name_block(struct process_state *process, GHashTable *cache, uint64_t address)
{
    const struct stack *stack;
    uint64_t size, offset;

    if (!heap_origin_of(process, address, &stack, &size, &offset) || !stack)
        return NULL;
    /* The hash is the whole key. At 64 bits, a false match is too rare to matter. */
    void *key =
        GSIZE_TO_POINTER(hash_combine(hash_combine(hash_combine(0, stack->id), size), offset));
    const char *name = g_hash_table_lookup(cache, key);
    if (name)
        return name;

    g_autofree char *text =
        describe_block(recording_symbols(process->recording), stack, size, offset);
    if (!text)
        return NULL;
    name = wait_profile_name(wait_profile_of(process->recording), text);
    if (g_hash_table_size(cache) == MAX_CACHED)
        g_hash_table_remove_all(cache);
    g_hash_table_insert(cache, key, (void *)name);
    return name;
}

/* Unlike the address, the distance into a stack does not depend on where the kernel has put it. */
char *name_address(uint64_t address, uint64_t main_stack_top)
{
    const uint64_t depth = main_stack_top - address;

    return depth < MAIN_STACK_GAP && address < main_stack_top
               ? g_strdup_printf("[main stack]-0x%" PRIx64, depth)
               : g_strdup_printf("0x%" PRIx64, address);
}

const char *name_object(struct process_state *process, GHashTable *cache, uint64_t address,
                        uint64_t ticks)
{
    const char *name = name_variable(process, address, ticks);

    if (name || (name = name_block(process, cache, address)))
        return name;
    g_autofree char *text = name_address(address, process->main_stack_top);
    return wait_profile_name(wait_profile_of(process->recording), text);
}

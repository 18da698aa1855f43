#include "manager/filter/linked_allocator.h"

#include "manager/util/locked.h"
#include "planner/planner.h"
#include "protocol/heap/allocator_functions.h"

struct search {
    GHashTable *by_name; /* to its element of `addresses` */
    uint64_t addresses[ALLOCATOR_FUNCTION_COUNT];
    bool has_main, has_sanitizer, has_mimalloc, has_tcmalloc;
};

static void consider_symbol(void *context, const struct linker_symbol *symbol)
{
    struct search *search = context;
    uint64_t *address = g_hash_table_lookup(search->by_name, symbol->name);

    if (address && !symbol->is_resolver)
        *address = symbol->address;
    search->has_main |= g_str_equal(symbol->name, "main");
    search->has_sanitizer |= g_str_equal(symbol->name, "__sanitizer_get_allocated_size");
    search->has_mimalloc |= g_str_equal(symbol->name, "mi_version") ||
                            g_str_has_prefix(symbol->name, "_mi_page_") ||
                            g_str_has_prefix(symbol->name, "_mi_heap_");
    search->has_tcmalloc |=
        g_str_equal(symbol->name, "tc_version") || g_str_has_prefix(symbol->name, "_ZN8tcmalloc");
}

/* Programs use the prefixes "mi_" and "tc_" too, for functions that take anything. */
static bool is_allocator(const struct search *search, const struct allocator_function *function)
{
    if (function->is_common)
        return search->addresses[FUNCTION_ID_malloc];
    if (g_str_has_prefix(function->name, "mi_"))
        return search->has_mimalloc;
    return !g_str_has_prefix(function->name, "tc_") || search->has_tcmalloc;
}

/* Of a function with several names, the first in the table counts. */
static GArray *list_functions(const struct search *search)
{
    GArray *functions = g_array_new(false, false, sizeof(struct wanted_detour));
    g_autoptr(GHashTable) listed = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (uint32_t id = 0; id < ALLOCATOR_FUNCTION_COUNT; id++)
        if (search->addresses[id] && is_allocator(search, &allocator_functions[id]) &&
            g_hash_table_add(listed, (void *)&search->addresses[id]))
            g_array_append_vals(functions, &(struct wanted_detour){search->addresses[id], id}, 1);
    return functions;
}

/* The allocators that have names of their own inline their functions into each other, which hides
 * nothing. */
static bool is_inlined(struct symbol_file *file, const GArray *functions)
{
    const struct wanted_detour *all = (const void *)functions->data;

    for (guint i = 0; i < functions->len; i++)
        if (!allocator_functions[all[i].id].is_common)
            return false;
    for (guint i = 0; i < functions->len; i++)
        if (symbol_file_is_inlined(file, all[i].address))
            return true;
    return false;
}

struct linked_allocator *linked_allocator_find(struct symbol_registry *symbols,
                                               struct module *module)
{
    LOCKED(&symbols->lock);

    if (!module->is_executable)
        return NULL;
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    struct search search = {by_name};
    for (size_t id = 0; id < ALLOCATOR_FUNCTION_COUNT; id++)
        g_hash_table_insert(by_name, (void *)allocator_functions[id].name, &search.addresses[id]);
    symbol_file_each_symbol(module->file, consider_symbol, &search);

    g_autoptr(GArray) functions = list_functions(&search);
    if (functions->len == 0 || search.has_sanitizer)
        return NULL;
    const struct linked_allocator found = {g_array_ref(functions),
                                           symbol_file_export(module->file, "malloc") != 0,
                                           !search.has_main, is_inlined(module->file, functions)};
    return g_memdup2(&found, sizeof found);
}

void linked_allocator_free(void *allocator)
{
    if (allocator)
        g_array_unref(((struct linked_allocator *)allocator)->functions);
    g_free(allocator);
}

#include "symbolizer/symbolizer.h"

#include <inttypes.h>
#include <string.h>

#include "support/patterns.h"
#include "symbolizer/function_names.h"
#include "symbolizer/machine_code.h"
#include "symbolizer/names.h"

struct frame_list {
    unsigned count;
    struct symbol frames[];
};

const char *symbol_file_address_name(struct symbol_file *file, uint64_t offset)
{
    g_autofree char *module = g_path_get_basename(file->path);
    g_autofree char *name = g_strdup_printf("%s+0x%" PRIx64, module, offset);
    return symbolizer_intern(file->symbolizer, g_utf8_make_valid(name, -1));
}

/* Takes the name from the ELF symbol at `code` if there is one, else from DWARF, else makes one
 * from the module and `offset`. */
static struct symbol describe(struct symbol_file *file, const struct source_place *place,
                              uint64_t code, uint64_t offset)
{
    const struct elf_symbol *found = ranges_find(module_symbols(file)->functions, code);
    struct symbol symbol = {
        .file = place->file, .line = place->line, .named = found || place->symbol};
    if (found && !strchr(found->name, '.'))
        symbol.start = found->range.start;
    if (found)
        symbol.name = function_name_of_symbol(file, found);
    else if (place->symbol)
        symbol.name = function_name_of_place(file, place);
    else
        symbol.name = symbol_file_address_name(file, offset);
    return symbol;
}

/* A resolver that the compiler wrote has no source, and stands for the function. */
static struct source_place definition_at(struct symbol_file *file, uint64_t address)
{
    struct symbol_table *table = module_symbols(file);
    const struct elf_symbol *found = ranges_find(table->functions, address);
    if (found && symbol_is_generated_resolver(found))
        address = symbol_table_versions(table, found->name)->range.start;
    struct debug_info *info = module_debug_info(file);
    return info ? debug_info_function(info, address) : (struct source_place){0};
}

uint64_t symbol_file_behind_stub(struct symbol_file *file, uint64_t address)
{
    const struct ifunc_stub *stub = ranges_find(module_symbols(file)->stubs, address);
    return stub ? stub->resolver : address;
}

bool symbol_file_has_implementations(struct symbol_file *file, uint64_t resolver)
{
    const GArray *all = module_symbols(file)->implementations;
    for (unsigned i = 0; i < all->len; i++)
        if (g_array_index(all, struct ifunc_implementation, i).resolver == resolver)
            return true;
    return false;
}

const char *symbol_file_import_at(struct symbol_file *file, uint64_t address)
{
    const struct elf_symbol *found = ranges_find(module_symbols(file)->imports, address);
    return found ? found->name : NULL;
}

uint64_t symbol_file_import(struct symbol_file *file, unsigned index)
{
    const GArray *imports = module_symbols(file)->imports;
    return index < imports->len ? g_array_index(imports, struct elf_symbol, index).range.start : 0;
}

uint64_t symbol_file_export(struct symbol_file *file, const char *symbol)
{
    const struct elf_symbol *found = symbol_table_export(module_symbols(file), symbol);
    return found ? found->range.start : 0;
}

/* Returns the module whose file name starts with `library`, as "libz.so.1.3" does with "libz.so.1".
 * Returns NULL unless there is exactly one. */
static struct symbol_file *only_module_named(struct symbolizer *symbolizer, const char *library)
{
    struct symbol_file *found = NULL;
    GHashTableIter files;
    g_hash_table_iter_init(&files, symbolizer->files);
    for (void *value; g_hash_table_iter_next(&files, NULL, &value);) {
        struct symbol_file *file = value;
        const char *slash = strrchr(file->path, '/');
        if (!g_str_has_prefix(slash ? slash + 1 : file->path, library))
            continue;
        if (found)
            return NULL;
        found = file;
    }
    return found;
}

/* For callers that do not know which libraries the process had loaded. */
static struct source_place imported_definition(struct symbol_file *program, const char *name)
{
    const GPtrArray *needed = module_symbols(program)->needed;
    for (unsigned i = 0; i < needed->len; i++) {
        struct symbol_file *library = only_module_named(program->symbolizer, needed->pdata[i]);
        const uint64_t address = library ? symbol_file_export(library, name) : 0;
        if (address)
            return definition_at(library, address);
    }
    return (struct source_place){0};
}

const struct symbol *symbol_file_function(struct symbol_file *file, uint64_t address)
{
    struct symbol *symbol = g_hash_table_lookup(file->functions, GSIZE_TO_POINTER(address));
    if (symbol)
        return symbol;

    const uint64_t code = symbol_file_behind_stub(file, address);
    const char *import = symbol_file_import_at(file, code);
    struct source_place place =
        import ? imported_definition(file, import) : definition_at(file, code);
    symbol = g_new(struct symbol, 1);
    *symbol = describe(file, &place, code, address);
    g_hash_table_insert(file->functions, GSIZE_TO_POINTER(address), symbol);
    return symbol;
}

const struct symbol *symbol_file_callee(struct symbol_file *file, uint64_t address)
{
    struct symbol *symbol = g_hash_table_lookup(file->callees, GSIZE_TO_POINTER(address));
    if (symbol)
        return symbol;

    const uint64_t code = symbol_file_behind_stub(file, address);
    const struct elf_symbol *found = ranges_find(module_symbols(file)->functions, code);
    const bool is_inside_another = found && found->range.start != code;
    const char *name = function_name_of_callee(file, code, is_inside_another ? NULL : found);
    if (!name && !is_inside_another)
        return symbol_file_function(file, address);
    symbol = g_memdup2(symbol_file_function(file, address), sizeof *symbol);
    symbol->name = name ? name : symbol_file_address_name(file, address);
    symbol->named = name;
    g_hash_table_insert(file->callees, GSIZE_TO_POINTER(address), symbol);
    return symbol;
}

/* Returns the start of the unwind table's entry for code that has no symbol, or else 0. */
static uint64_t unnamed_function_at(struct symbol_file *file, uint64_t address)
{
    if (ranges_find(module_symbols(file)->functions, address))
        return 0;
    if (!file->unwind_entries) {
        struct machine_code *code = machine_code_open(file);
        file->unwind_entries = g_array_new(false, false, sizeof(struct range));
        if (code) {
            machine_code_find_entries(code, file->unwind_entries);
            machine_code_free(code);
        }
    }
    const struct range *entry = ranges_find(file->unwind_entries, address);
    return entry ? entry->start : 0;
}

static struct frame_list *resolve_frames(struct symbol_file *file, uint64_t return_address)
{
    /* The return address itself may lie in the next line, or in the next function. */
    uint64_t call = return_address - 1;
    const uint64_t start = unnamed_function_at(file, call);
    struct debug_info *info = module_debug_info(file);
    struct source_place places[MAX_INLINE_DEPTH];
    places[0] = (struct source_place){0};
    unsigned count = info ? debug_info_frames(info, call, places) : 1;

    struct frame_list *list = g_malloc(sizeof *list + count * sizeof *list->frames);
    list->count = count;
    for (unsigned i = 0; i < count; i++) {
        bool inlined = i + 1 < count;
        list->frames[i] = describe(file, &places[i], inlined ? places[i].address : call,
                                   start ? start : return_address);
        if (!inlined && !list->frames[i].named)
            list->frames[i].start = start;
    }
    return list;
}

const struct symbol *symbol_file_frames(struct symbol_file *file, uint64_t return_address,
                                        unsigned *count)
{
    struct frame_list *list = g_hash_table_lookup(file->frames, GSIZE_TO_POINTER(return_address));
    if (!list) {
        list = resolve_frames(file, return_address);
        g_hash_table_insert(file->frames, GSIZE_TO_POINTER(return_address), list);
    }
    *count = list->count;
    return list->frames;
}

bool symbol_file_is_inlined(struct symbol_file *file, uint64_t address)
{
    struct debug_info *info = module_debug_info(file);
    return info && debug_info_is_inlined(info, address);
}

GArray *symbol_file_function_code(struct symbol_file *file, uint64_t address)
{
    struct debug_info *info = module_debug_info(file);
    GArray *code = g_array_new(false, false, sizeof(struct range));
    if (info)
        debug_info_function_code(info, address, code);
    ranges_sort(code);
    return code;
}

const char *symbol_file_compiler(struct symbol_file *file, uint64_t address)
{
    struct debug_info *info = module_debug_info(file);
    return info ? debug_info_producer(info, address) : NULL;
}

/* Fills in the names of `listed` from `function`, which may be NULL, and visits it. */
static void visit_named(struct symbol_file *file, struct listed_function listed,
                        const struct elf_symbol *function, symbol_visitor *visit, void *context)
{
    g_autoptr(GPtrArray) other_names = g_ptr_array_new();
    listed.other_names = other_names;
    if (function) {
        listed.name = function_name_of_symbol(file, function);
        listed.is_import = function->imported;
        if (strstr(listed.name, NAME_SEPARATOR) &&
            function_names_folded(file, function, other_names))
            listed.is_folded = module_symbols(file)->instrumented;
        else if (may_be_fortran_symbol(function->name))
            g_ptr_array_add(other_names, (void *)function->name);
    }
    const char *callee =
        listed.is_folded ? NULL : function_name_of_callee(file, listed.address, function);
    if (callee) {
        g_ptr_array_add(other_names, (void *)callee);
        function_names_implemented(file, listed.address, other_names);
    }
    visit(context, &listed);
}

void symbol_file_each_function(struct symbol_file *file, symbol_visitor *visit, void *context)
{
    const struct symbol_table *table = module_symbols(file);
    for (unsigned i = 0; i < table->functions->len; i++) {
        const struct elf_symbol *function = &g_array_index(table->functions, struct elf_symbol, i);
        const struct listed_function listed = {function->range.start, function->range.size};
        if (!ranges_find(table->stubs, listed.address))
            visit_named(file, listed, function, visit, context);
    }
    for (unsigned i = 0; i < table->stubs->len; i++) {
        const struct ifunc_stub *stub = &g_array_index(table->stubs, struct ifunc_stub, i);
        visit_named(file, (struct listed_function){stub->range.start},
                    ranges_find(table->functions, stub->resolver), visit, context);
    }
    const struct ifunc_implementation *all = (const void *)table->implementations->data;
    for (unsigned i = 0; i < table->implementations->len; i++) {
        const uint64_t address = all[i].range.start;
        if ((i == 0 || address != all[i - 1].range.start) &&
            !ranges_find(table->functions, address) && !ranges_find(table->stubs, address))
            visit_named(file, (struct listed_function){address}, NULL, visit, context);
    }
}

void symbol_file_aliases(struct symbol_file *file, uint64_t address, GPtrArray *names)
{
    const struct elf_symbol *function = ranges_find(module_symbols(file)->functions, address);
    if (function && function->shares_address && function->range.start == address)
        function_names_of_aliases(file, function, names);
}

void symbol_file_each_symbol(struct symbol_file *file, linker_symbol_visitor *visit, void *context)
{
    const struct symbol_table *table = module_symbols(file);
    for (unsigned i = 0; i < table->functions->len; i++) {
        const struct elf_symbol *function = &g_array_index(table->functions, struct elf_symbol, i);
        unsigned count;
        const struct elf_symbol *all = symbol_table_all_at(table, function, &count);
        for (unsigned j = 0; j < count && !function->imported; j++)
            visit(context, &(struct linker_symbol){function->range.start, function->range.size,
                                                   all[j].name, symbol_has_suffix(&all[j], ".cold"),
                                                   all[j].indirect, j > 0});
    }
}

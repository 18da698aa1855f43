#include "symbolizer/symbolizer.h"

#include <inttypes.h>
#include <string.h>

#include "symbolizer/modules.h"
#include "symbolizer/names.h"

struct frame_list {
    unsigned count;
    struct symbol frames[];
};

/* Takes the name from the ELF symbol at `code` if there is one, else from DWARF, else makes one
 * from the module and `offset`. */
static struct symbol describe(struct symbol_file *file, const struct source_place *place,
                              uint64_t code, uint64_t offset)
{
    const struct elf_symbol *found = ranges_find(module_symbols(file)->functions, code);
    const char *linker_name = found ? found->name : place->symbol;
    struct symbol symbol = {.file = place->file, .line = place->line, .named = linker_name};
    if (found && !strchr(found->name, '.'))
        symbol.start = found->range.start;
    if (linker_name) {
        symbol.name = symbolizer_intern(file->symbolizer, readable_name(linker_name));
    } else {
        g_autofree char *module = g_path_get_basename(file->path);
        g_autofree char *name = g_strdup_printf("%s+0x%" PRIx64, module, offset);
        symbol.name = symbolizer_intern(file->symbolizer, g_utf8_make_valid(name, -1));
    }
    return symbol;
}

static struct source_place definition_at(struct symbol_file *file, uint64_t address)
{
    struct debug_info *info = module_debug_info(file);
    return info ? debug_info_function(info, address) : (struct source_place){0};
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

/* In a non-PIE program, the address of a library's function is the program's PLT entry for it,
 * even as seen from the library. */
static struct source_place imported_definition(struct symbol_file *program, const char *name)
{
    const GPtrArray *needed = module_symbols(program)->needed;
    for (unsigned i = 0; i < needed->len; i++) {
        struct symbol_file *library = only_module_named(program->symbolizer, needed->pdata[i]);
        const struct elf_symbol *function =
            library ? symbol_table_export(module_symbols(library), name) : NULL;
        if (function)
            return definition_at(library, function->range.start);
    }
    return (struct source_place){0};
}

const struct symbol *symbol_file_function(struct symbol_file *file, uint64_t address)
{
    struct symbol *symbol = g_hash_table_lookup(file->functions, GSIZE_TO_POINTER(address));
    if (symbol)
        return symbol;

    const struct elf_symbol *found = ranges_find(module_symbols(file)->functions, address);
    struct source_place place = found && found->imported ? imported_definition(file, found->name)
                                                         : definition_at(file, address);
    symbol = g_new(struct symbol, 1);
    *symbol = describe(file, &place, address, address);
    g_hash_table_insert(file->functions, GSIZE_TO_POINTER(address), symbol);
    return symbol;
}

static struct frame_list *resolve_frames(struct symbol_file *file, uint64_t return_address)
{
    /* The return address itself may lie in the next line, or in the next function. */
    uint64_t call = return_address - 1;
    struct debug_info *info = module_debug_info(file);
    struct source_place places[MAX_INLINE_DEPTH];
    places[0] = (struct source_place){0};
    unsigned count = info ? debug_info_frames(info, call, places) : 1;

    struct frame_list *list = g_malloc(sizeof *list + count * sizeof *list->frames);
    list->count = count;
    for (unsigned i = 0; i < count; i++) {
        bool inlined = i + 1 < count;
        list->frames[i] =
            describe(file, &places[i], inlined ? places[i].address : call, return_address);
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

const char *symbol_file_compiler(struct symbol_file *file, uint64_t address)
{
    struct debug_info *info = module_debug_info(file);
    return info ? debug_info_producer(info, address) : NULL;
}

const char *symbol_file_variable(struct symbol_file *file, uint64_t address)
{
    const struct elf_symbol *variable = ranges_find(module_symbols(file)->variables, address);
    if (!variable)
        return NULL;
    g_autofree char *name = readable_name(variable->name);
    uint64_t offset = address - variable->range.start;
    return symbolizer_intern(
        file->symbolizer, offset ? g_strdup_printf("%s+0x%" PRIx64, name, offset) : g_strdup(name));
}

void symbol_file_each_function(struct symbol_file *file, symbol_visitor *visit, void *context)
{
    const GArray *functions = module_symbols(file)->functions;
    for (unsigned i = 0; i < functions->len; i++) {
        const struct elf_symbol *function = &g_array_index(functions, struct elf_symbol, i);
        visit(context, function->range.start, function->range.size,
              symbolizer_intern(file->symbolizer, readable_name(function->name)));
    }
}

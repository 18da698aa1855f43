#include "manager/modules/imports.h"

#include "manager/util/locked.h"

static bool is_fixed_program(const struct mapping *mapping)
{
    return mapping->bias == 0;
}

/* Fills in the library and the address, from the first module that exports the entry's symbol.
 * Returns false if none does. Our library passes the calls that it interposes on to the next. */
static bool bind_import(struct symbol_registry *symbols, const GArray *loaded,
                        struct import *import)
{
    LOCKED(&symbols->lock);
    const char *symbol = symbol_file_import_at(import->program->file, import->entry);

    for (guint i = 0; i < loaded->len; i++) {
        import->library = g_array_index(loaded, struct mapping, i).module;
        if (import->library != import->program && import->library->kind != MODULE_OURS &&
            (import->address = symbol_file_export(import->library->file, symbol)))
            return true;
    }
    return false;
}

static bool is_import(struct symbol_registry *symbols, const struct module *module, uint64_t entry)
{
    LOCKED(&symbols->lock);
    return symbol_file_import_at(module->file, entry);
}

struct function *function_in_process(struct symbol_registry *symbols, struct address_space *space,
                                     const struct mapping *mapping, uint64_t address)
{
    if (is_fixed_program(mapping) && is_import(symbols, mapping->module, address)) {
        g_autoptr(GArray) loaded = address_space_mappings(space);
        struct import import = {.program = mapping->module, .entry = address};
        if (bind_import(symbols, loaded, &import))
            return symbol_registry_import(symbols, &import);
    }
    return symbol_registry_function(symbols, mapping->module, address - mapping->bias);
}

static uint64_t entry_of(struct symbol_registry *symbols, const struct module *program,
                         unsigned index)
{
    LOCKED(&symbols->lock);
    return symbol_file_import(program->file, index);
}

static bool concerns(struct symbol_registry *symbols, const struct import *import,
                     const struct module *module)
{
    LOCKED(&symbols->lock);
    return module == import->program ||
           symbol_file_export(module->file,
                              symbol_file_import_at(import->program->file, import->entry));
}

GArray *imports_involving(struct symbol_registry *symbols, const GArray *loaded,
                          const struct mapping *mapping)
{
    GArray *imports = g_array_new(false, false, sizeof(struct import));
    struct import import = {0};

    for (guint i = 0; i < loaded->len && !import.program; i++)
        if (is_fixed_program(&g_array_index(loaded, struct mapping, i)))
            import.program = g_array_index(loaded, struct mapping, i).module;
    for (unsigned i = 0; import.program && (import.entry = entry_of(symbols, import.program, i));
         i++)
        if (concerns(symbols, &import, mapping->module) && bind_import(symbols, loaded, &import))
            g_array_append_val(imports, import);
    return imports;
}

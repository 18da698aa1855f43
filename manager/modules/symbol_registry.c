#include "manager/modules/symbol_registry.h"

#include "manager/disasm/hook_finder.h"
#include "manager/util/locked.h"
#include "protocol/categories.h"
#include "symbolizer/elf_image.h"

static void module_free(void *pointer)
{
    struct module *module = pointer;

    g_clear_pointer(&module->hook_finder, hook_finder_free);
    g_free(module->path);
    g_bytes_unref(module->build_id);
    g_free(module->build_id_hex);
    g_hash_table_unref(module->functions);
    g_free(module);
}

static struct function *add_function(struct symbol_registry *symbols, struct profile_symbol symbol)
{
    g_autofree char *source =
        symbol.file ? g_strdup_printf("%s:%u", symbol.file, symbol.line) : NULL;
    size_t source_length = fxt_string(source).length;
    struct function *function = g_malloc0(sizeof *function + source_length);

    function->id = symbols->functions->len;
    function->symbol = symbol;
    function->slice = (struct fxt_slice_template){
        .category = fxt_string(CATEGORY_NAMES[CATEGORY_FUNCTION]),
        .name = fxt_string(symbol.name),
        .argument_name = fxt_string("source"),
        .argument_value = {memcpy(function + 1, fxt_string(source).text, source_length),
                           source_length},
    };
    g_ptr_array_add(symbols->functions, function);
    return function;
}

struct symbol_registry *symbol_registry_new(const struct settings *settings)
{
    struct symbol_registry *symbols = g_new0(struct symbol_registry, 1);
    g_auto(GStrv) debug_dirs = g_strsplit(settings->debug_dirs ? settings->debug_dirs : "", ":", 0);

    for (char **folder = debug_dirs; *folder; folder++)
        g_strstrip(*folder);
    symbols->symbolizer = symbolizer_new(&(struct symbolizer_options){
        .debug_dirs = (const char *const *)debug_dirs,
        .debuginfod = settings->debuginfod,
        .finds_ifuncs = settings->patch || settings->args,
        .reads_signatures = settings->args,
    });
    symbols->modules_by_file = g_hash_table_new(NULL, NULL);
    symbols->imports =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    symbols->modules = g_ptr_array_new_with_free_func(module_free);
    symbols->functions = g_ptr_array_new_with_free_func(g_free);
    symbols->unknown =
        add_function(symbols, (struct profile_symbol){.name = "[unknown]", .module = PROFILE_NONE});
    return symbols;
}

void symbol_registry_free(struct symbol_registry *symbols)
{
    g_ptr_array_unref(symbols->functions);
    g_ptr_array_unref(symbols->modules);
    g_hash_table_unref(symbols->modules_by_file);
    g_hash_table_unref(symbols->imports);
    symbolizer_free(symbols->symbolizer);
    g_free(symbols);
}

void symbol_registry_mark_executable(struct symbol_registry *symbols, struct module *module)
{
    LOCKED(&symbols->lock);

    module->is_executable = true;
}

struct module *symbol_registry_find_build(struct symbol_registry *symbols, const char *build_id)
{
    LOCKED(&symbols->lock);

    for (guint i = 0; build_id && i < symbols->modules->len; i++) {
        struct module *module = symbols->modules->pdata[i];
        if (g_strcmp0(module->build_id_hex, build_id) == 0)
            return module;
    }
    return NULL;
}

struct module *symbol_registry_module(struct symbol_registry *symbols, const char *path,
                                      struct fxt_bytes build_id, int fd)
{
    LOCKED(&symbols->lock);
    g_autofree char *hex = build_id_to_hex(build_id.data, build_id.size);
    struct symbol_file *file = symbolizer_add(symbols->symbolizer, path, hex, fd);
    struct module *module = g_hash_table_lookup(symbols->modules_by_file, file);

    if (module)
        return module;
    module = g_new(struct module, 1);
    *module = (struct module){
        .id = symbols->modules->len,
        .path = g_strdup(path),
        .kind = module_kind_of(path),
        .build_id = g_bytes_new(build_id.data, build_id.size),
        .build_id_hex = g_steal_pointer(&hex),
        .file = file,
        .functions = g_hash_table_new(NULL, NULL),
    };
    g_ptr_array_add(symbols->modules, module);
    g_hash_table_insert(symbols->modules_by_file, file, module);
    return module;
}

static struct function *add_function_at(struct symbol_registry *symbols, struct module *module,
                                        uint64_t address)
{
    const uint64_t code = symbol_file_behind_stub(module->file, address);
    const struct symbol *symbol = symbol_file_callee(module->file, code);
    struct function *function =
        add_function(symbols, (struct profile_symbol){symbol->name, symbol->file, symbol->line,
                                                      module->id, code});

    function->entry_module = module;
    function->entry_address = address;
    return function;
}

struct function *symbol_registry_function(struct symbol_registry *symbols, struct module *module,
                                          uint64_t address)
{
    LOCKED(&symbols->lock);
    struct function *function = g_hash_table_lookup(module->functions, GSIZE_TO_POINTER(address));

    if (!function) {
        function = add_function_at(symbols, module, address);
        g_hash_table_insert(module->functions, GSIZE_TO_POINTER(address), function);
    }
    return function;
}

struct function *symbol_registry_import(struct symbol_registry *symbols,
                                        const struct import *import)
{
    LOCKED(&symbols->lock);
    g_autoptr(GBytes) key = g_bytes_new(import, sizeof *import);
    struct function *function = g_hash_table_lookup(symbols->imports, key);

    if (!function) {
        function = add_function_at(symbols, import->library, import->address);
        function->entry_module = import->program;
        function->entry_address = import->entry;
        g_hash_table_insert(symbols->imports, g_steal_pointer(&key), function);
    }
    return function;
}

unsigned symbol_registry_live_calls(struct symbol_registry *symbols, struct module *module,
                                    uint64_t return_address)
{
    LOCKED(&symbols->lock);
    const char *compiler = symbol_file_compiler(module->file, return_address - 1);
    unsigned count = 0;

    if (compiler && strstr(compiler, "clang"))
        symbol_file_frames(module->file, return_address, &count);
    return count;
}

struct function *symbol_registry_function_by_id(struct symbol_registry *symbols, uint32_t id)
{
    LOCKED(&symbols->lock);
    return symbols->functions->pdata[id];
}

void symbol_registry_report(struct symbol_registry *symbols, struct diagnostics *diagnostics)
{
    /* A broken build can have a problem in every library, and must leave room for other notes. */
    enum { MAX_REPORTED = 50 };
    LOCKED(&symbols->lock);
    unsigned count = 0;

    for (guint i = 0; i < symbols->modules->len; i++) {
        const struct module *module = symbols->modules->pdata[i];
        const char *problem = symbol_file_unread_part(module->file);
        g_autofree char *text = problem ? g_strconcat(DIAGNOSTIC_WARNING, problem, NULL) : NULL;
        if (text && count++ < MAX_REPORTED)
            diagnostics_add(diagnostics, text, 0);
    }
    if (count > MAX_REPORTED)
        diagnostics_add(
            diagnostics,
            DIAGNOSTIC_WARNING "more modules have debug information that could not be read", 0);
}

void symbol_registry_export(struct symbol_registry *symbols, struct profile *profile)
{
    LOCKED(&symbols->lock);

    for (guint i = 0; i < symbols->modules->len; i++) {
        const struct module *module = symbols->modules->pdata[i];
        struct profile_module row = {
            profile_intern(profile, module->path),
            profile_intern(profile, *module->build_id_hex ? module->build_id_hex : NULL)};
        g_array_append_val(profile->modules, row);
    }
}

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

static struct function *add_function(struct code *code, struct profile_symbol symbol)
{
    g_autofree char *source =
        symbol.file ? g_strdup_printf("%s:%u", symbol.file, symbol.line) : NULL;
    size_t source_length = fxt_string(source).length;
    struct function *function = g_malloc0(sizeof *function + source_length);

    function->id = code->functions->len;
    function->symbol = symbol;
    function->slice = (struct fxt_slice_template){
        .category = fxt_string(CATEGORY_NAMES[CATEGORY_FUNCTION]),
        .name = fxt_string(symbol.name),
        .argument_name = fxt_string("source"),
        .argument_value = {memcpy(function + 1, fxt_string(source).text, source_length),
                           source_length},
    };
    g_ptr_array_add(code->functions, function);
    return function;
}

struct code *code_new(const struct settings *settings)
{
    struct code *code = g_new0(struct code, 1);
    g_auto(GStrv) debug_dirs = g_strsplit(settings->debug_dirs ? settings->debug_dirs : "", ":", 0);

    code->symbolizer = symbolizer_new(&(struct symbolizer_options){
        .debug_dirs = (const char *const *)debug_dirs,
        .debuginfod = settings->debuginfod,
    });
    code->modules_by_file = g_hash_table_new(NULL, NULL);
    code->modules = g_ptr_array_new_with_free_func(module_free);
    code->functions = g_ptr_array_new_with_free_func(g_free);
    code->unknown =
        add_function(code, (struct profile_symbol){.name = "[unknown]", .module = PROFILE_NONE});
    return code;
}

void code_free(struct code *code)
{
    g_ptr_array_unref(code->functions);
    g_ptr_array_unref(code->modules);
    g_hash_table_unref(code->modules_by_file);
    symbolizer_free(code->symbolizer);
    g_free(code);
}

struct module *code_module(struct code *code, const char *path, struct fxt_bytes build_id, int fd)
{
    LOCKED(&code->lock);
    g_autofree char *hex = build_id_to_hex(build_id.data, build_id.size);
    struct symbol_file *file = symbolizer_add(code->symbolizer, path, hex, fd);
    struct module *module = g_hash_table_lookup(code->modules_by_file, file);

    if (module)
        return module;
    module = g_new(struct module, 1);
    *module = (struct module){
        .id = code->modules->len,
        .path = g_strdup(path),
        .build_id = g_bytes_new(build_id.data, build_id.size),
        .build_id_hex = g_steal_pointer(&hex),
        .file = file,
        .functions = g_hash_table_new(NULL, NULL),
    };
    g_ptr_array_add(code->modules, module);
    g_hash_table_insert(code->modules_by_file, file, module);
    return module;
}

struct function *code_function(struct code *code, struct module *module, uint64_t address)
{
    LOCKED(&code->lock);
    struct function *function = g_hash_table_lookup(module->functions, GSIZE_TO_POINTER(address));

    if (!function) {
        const struct symbol *symbol = symbol_file_function(module->file, address);
        function = add_function(code, (struct profile_symbol){symbol->name, symbol->file,
                                                              symbol->line, module->id, address});
        g_hash_table_insert(module->functions, GSIZE_TO_POINTER(address), function);
    }
    return function;
}

unsigned code_live_calls(struct code *code, struct module *module, uint64_t return_address)
{
    LOCKED(&code->lock);
    const char *compiler = symbol_file_compiler(module->file, return_address - 1);
    unsigned count = 0;

    if (compiler && strstr(compiler, "clang"))
        symbol_file_frames(module->file, return_address, &count);
    return count;
}

struct function *code_function_by_id(struct code *code, uint32_t id)
{
    LOCKED(&code->lock);
    return code->functions->pdata[id];
}

void code_export(struct code *code, struct profile *profile)
{
    LOCKED(&code->lock);

    for (guint i = 0; i < code->modules->len; i++) {
        const struct module *module = code->modules->pdata[i];
        struct profile_module row = {
            profile_intern(profile, module->path),
            profile_intern(profile, *module->build_id_hex ? module->build_id_hex : NULL)};
        g_array_append_val(profile->modules, row);
    }
}

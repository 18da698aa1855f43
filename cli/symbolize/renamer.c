#include "cli/symbolize/renamer.h"

#include <string.h>

#include "symbolizer/elf_image.h"
#include "symbolizer/objects.h"

enum { MAX_FILE_NAME = 255 };

struct renamer {
    struct symbolizer *symbolizer;
    GPtrArray *modules;          /* of struct traced_module */
    GHashTable *modules_by_name; /* arrays of them, by the file's name */
    GHashTable *functions;       /* arrays of locations, by the name in the trace */
};

static void module_free(void *data)
{
    struct traced_module *module = data;
    g_free(module->path);
    g_free(module->build_id);
    g_hash_table_unref(module->pids);
    g_hash_table_unref(module->named);
    g_hash_table_unref(module->unnamed);
    g_free(module);
}

struct renamer *renamer_new(const struct symbolizer_options *options)
{
    struct renamer *renamer = g_new(struct renamer, 1);
    *renamer = (struct renamer){
        .symbolizer = symbolizer_new(options),
        .modules = g_ptr_array_new_with_free_func(module_free),
        .modules_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                 (GDestroyNotify)g_ptr_array_unref),
        .functions =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
    };
    return renamer;
}

void renamer_free(struct renamer *renamer)
{
    g_hash_table_unref(renamer->functions);
    g_hash_table_unref(renamer->modules_by_name);
    g_ptr_array_unref(renamer->modules);
    symbolizer_free(renamer->symbolizer);
    g_free(renamer);
}

struct traced_module *renamer_module(struct renamer *renamer, const char *path,
                                     const char *build_id)
{
    if (!path)
        path = "";
    g_autofree char *name = g_path_get_basename(path);
    GPtrArray *same_name = g_hash_table_lookup(renamer->modules_by_name, name);
    if (!same_name) {
        same_name = g_ptr_array_new();
        g_hash_table_insert(renamer->modules_by_name, g_steal_pointer(&name), same_name);
    }
    if (build_id && !*build_id)
        build_id = NULL;
    for (unsigned i = 0; i < same_name->len; i++) {
        struct traced_module *known = same_name->pdata[i];
        if (g_strcmp0(known->build_id, build_id) == 0 &&
            (build_id || strcmp(known->path, path) == 0))
            return known;
    }

    struct traced_module *module = g_new(struct traced_module, 1);
    *module = (struct traced_module){
        .path = g_strdup(path),
        .build_id = g_strdup(build_id),
        .file = symbolizer_add(renamer->symbolizer, path, build_id, -1),
        .pids = g_hash_table_new(NULL, NULL),
        .named = g_hash_table_new(NULL, NULL),
        .unnamed = g_hash_table_new(NULL, NULL),
    };
    g_ptr_array_add(same_name, module);
    g_ptr_array_add(renamer->modules, module);
    return module;
}

void renamer_add_module(struct renamer *renamer, const struct fxt_record *record)
{
    struct fxt_bytes bytes = record->module.build_id;
    g_autofree char *path = g_strdup_printf("%.*s", (int)record->name.length, record->name.text);
    g_autofree char *build_id = build_id_to_hex(bytes.data, bytes.size);
    g_hash_table_add(renamer_module(renamer, path, build_id)->pids,
                     GSIZE_TO_POINTER(record->thread.pid));
}

const GPtrArray *renamer_modules(const struct renamer *renamer)
{
    return renamer->modules;
}

void renamer_add_function(struct renamer *renamer, const char *name, struct location at)
{
    GArray *locations = g_hash_table_lookup(renamer->functions, name);
    if (!locations) {
        locations = g_array_new(false, false, sizeof at);
        g_hash_table_insert(renamer->functions, g_strdup(name), locations);
    }
    g_array_append_val(locations, at);
}

void renamer_count(struct location at, bool named)
{
    g_hash_table_add(named ? at.module->named : at.module->unnamed, GSIZE_TO_POINTER(at.address));
}

static bool is_loaded_by(const struct location *location, uint64_t pid)
{
    return g_hash_table_contains(location->module->pids, GSIZE_TO_POINTER(pid));
}

/* The only location, or else the only one in a module that the process loaded, or else NULL. */
static const struct location *choose(const GArray *locations, uint64_t pid)
{
    const struct location *chosen = NULL;
    for (unsigned i = 0; i < locations->len; i++) {
        const struct location *location = &g_array_index(locations, struct location, i);
        if (locations->len > 1 && !is_loaded_by(location, pid))
            continue;
        if (chosen && (chosen->module != location->module || chosen->address != location->address))
            return NULL;
        chosen = location;
    }
    return chosen;
}

/* Parses the "module+0xoffset" whose "+0x" is at `separator`, and sets `start` and `end` around it.
 * Returns a location for each module of that name, so none if the name is unknown. */
static GArray *parse_offset(struct renamer *renamer, const char *text, const char *separator,
                            const char **start, const char **end)
{
    GArray *locations = g_array_new(false, false, sizeof(struct location));
    uint64_t address = g_ascii_strtoull(separator + 1, (char **)end, 16);
    GPtrArray *modules = NULL;
    for (*start = separator - MIN(separator - text, MAX_FILE_NAME); *start < separator; ++*start) {
        if (*start > text && (g_ascii_isalnum((*start)[-1]) || strchr("_:.", (*start)[-1])))
            continue;
        g_autofree char *name = g_strndup(*start, (size_t)(separator - *start));
        modules = g_hash_table_lookup(renamer->modules_by_name, name);
        if (modules)
            break;
    }
    for (unsigned i = 0; modules && i < modules->len; i++)
        g_array_append_vals(locations, &(struct location){modules->pdata[i], address}, 1);
    return locations;
}

const struct symbol *renamer_function(struct renamer *renamer, const char *name, uint64_t pid)
{
    GArray *locations = g_hash_table_lookup(renamer->functions, name);
    const char *separator = locations ? NULL : g_strrstr(name, OFFSET_SEPARATOR);
    if (separator) { /* the trace has no profile, or the profile lacks this function */
        const char *start, *end;
        locations = parse_offset(renamer, name, separator, &start, &end);
        if (start != name || *end)
            g_array_set_size(locations, 0);
        g_hash_table_insert(renamer->functions, g_strdup(name), locations);
    }
    const struct location *at = locations ? choose(locations, pid) : NULL;
    if (!at)
        return NULL;
    const struct symbol *symbol = symbol_file_callee(at->module->file, at->address);
    if (separator) {
        at->module->instrumented = true;
        renamer_count(*at, symbol->named);
    }
    return symbol->named ? symbol : NULL;
}

/* Returns a name for a variable's address, a function's address or a return address. The last gets
 * its line, as it would have in the manager. The caller frees the name. NULL means none was
 * found. */
static char *name_at(struct location at)
{
    struct symbol_file *file = at.module->file;
    const char *variable = symbol_file_variable(file, at.address);
    if (variable)
        return g_strdup(variable);
    const struct symbol *symbol = symbol_file_function(file, at.address);
    unsigned depth;
    const struct symbol *frames = symbol_file_frames(file, at.address, &depth);
    bool starts_function = symbol->named && symbol->name != frames[depth - 1].name;
    if (!starts_function)
        symbol = frames;
    if (!symbol->named)
        return NULL;
    if (starts_function || !symbol->file)
        return g_strdup(symbol->name);
    g_autofree char *source = g_path_get_basename(symbol->file);
    return g_strdup_printf("%s (%s:%u)", symbol->name, source, symbol->line);
}

/* If `*rest` starts with a lock's offset and its block's size, as name_in_block writes them after a
 * return address, returns the lock's name and moves `*rest` past them. Otherwise returns NULL. */
static char *name_lock_at(struct location at, const char **rest)
{
    unsigned depth;
    char *end;
    if (!g_str_has_prefix(*rest, OFFSET_SEPARATOR))
        return NULL;
    const uint64_t offset = g_ascii_strtoull(*rest + 1, &end, 16);
    if (!g_str_has_prefix(end, BLOCK_SIZE_PREFIX))
        return NULL;
    const uint64_t size = g_ascii_strtoull(end + strlen(BLOCK_SIZE_PREFIX), &end, 10);
    if (!g_str_has_prefix(end, BLOCK_SIZE_SUFFIX) ||
        !symbol_file_frames(at.module->file, at.address, &depth)->named)
        return NULL;
    *rest = end + strlen(BLOCK_SIZE_SUFFIX);
    return name_in_block(&(struct allocating_frame){at.module->file, at.address}, 1, size, offset);
}

char *renamer_text(struct renamer *renamer, const char *text, uint64_t pid)
{
    g_autoptr(GString) result = g_string_new(NULL);
    const char *rest = text, *end = text;
    for (const char *separator; (separator = strstr(end, OFFSET_SEPARATOR));) {
        const char *start;
        g_autoptr(GArray) locations = parse_offset(renamer, rest, separator, &start, &end);
        end = MAX(end, separator + 1);
        const struct location *at = choose(locations, pid);
        g_autofree char *name = at ? name_lock_at(*at, &end) : NULL;
        if (at && !name)
            name = name_at(*at);
        if (name) {
            g_string_append(g_string_append_len(result, rest, start - rest), name);
            rest = end;
        }
    }
    return rest == text ? NULL : g_strconcat(result->str, rest, NULL);
}

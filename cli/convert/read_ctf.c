/* fxtprof-read-ctf: see formats/import/reader_program.h. It gives the CTF reader our symbolizer. */
#include "formats/ctf/reader.h"
#include "formats/import/reader_program.h"
#include "symbolizer/symbolizer.h"

struct files {
    struct symbolizer *symbolizer;
    GHashTable *by_key;
};

static const char *describe(void *context, const char *path, const char *build_id, uint64_t address,
                            GString *name, GString *source)
{
    struct files *files = context;
    g_autofree char *key = g_strconcat(build_id, " ", path, NULL);
    struct symbol_file *file = g_hash_table_lookup(files->by_key, key);

    if (!file) {
        file = symbolizer_add(files->symbolizer, path, build_id, -1);
        g_hash_table_insert(files->by_key, g_steal_pointer(&key), file);
    }
    const struct symbol *symbol = symbol_file_function(file, address);
    g_string_assign(name, symbol->name);
    if (symbol->file)
        g_string_printf(source, "%s:%u", symbol->file, symbol->line);
    return symbol_file_problem(file);
}

static bool read_trace(const char *path, struct importer *importer, GError **error)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct files files = {symbolizer_new(NULL), by_key};
    bool read = ctf_read(path, &(struct ctf_symbols){describe, &files}, importer, error);

    symbolizer_free(files.symbolizer);
    return read;
}

int main(int argc, char **argv)
{
    return reader_program_main(argc, argv, read_trace);
}

#include "symbolizer/symbol_table.h"

#include <string.h>

#include "symbolizer/compression.h"
#include "symbolizer/dwarf/byte_cursor.h"

enum symbol_selection { DEFINED = 1, IMPORTED = 2 };

static struct elf_symbol *symbol_at(const GArray *symbols, guint index)
{
    return &g_array_index(symbols, struct elf_symbol, index);
}

/* Returns a terminated copy of a string section, which the table owns, or NULL. */
static const char *keep_strings(struct symbol_table *table, Elf_Scn *section, size_t *size)
{
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !data->d_buf)
        return NULL;
    char *strings = g_malloc(data->d_size + 1);
    memcpy(strings, data->d_buf, data->d_size);
    strings[data->d_size] = '\0';
    g_ptr_array_add(table->string_tables, strings);
    *size = data->d_size;
    return strings;
}

static void add_symbol(struct symbol_table *table, const GElf_Sym *entry, const char *name)
{
    bool imported = entry->st_shndx == SHN_UNDEF;
    struct elf_symbol symbol = {
        .range = {entry->st_value, imported ? 0 : entry->st_size},
        .name = name,
        .local = GELF_ST_BIND(entry->st_info) == STB_LOCAL,
        .weak = GELF_ST_BIND(entry->st_info) == STB_WEAK,
        .indirect = GELF_ST_TYPE(entry->st_info) == STT_GNU_IFUNC,
        .imported = imported,
    };
    int type = GELF_ST_TYPE(entry->st_info);
    if (type == STT_FUNC || type == STT_GNU_IFUNC)
        g_array_append_val(table->functions, symbol);
    else if (type == STT_OBJECT && entry->st_size > 0)
        g_array_append_val(table->variables, symbol);
}

/* Returns false if the image has no usable section of that type. */
static bool add_section(struct symbol_table *table, const struct elf_image *image, uint32_t type,
                        enum symbol_selection selection)
{
    if (!image)
        return false;
    Elf_Scn *section = elf_image_section_of_type(image, type);
    Elf_Data *entries = elf_getdata(section, NULL);
    GElf_Shdr header;
    if (!entries || !gelf_getshdr(section, &header))
        return false;
    size_t size;
    const char *strings = keep_strings(table, elf_getscn(image->elf, header.sh_link), &size);
    if (!strings)
        return false;

    GElf_Sym entry;
    for (int i = 1; gelf_getsym(entries, i, &entry); i++) {
        bool selected = selection & (entry.st_shndx == SHN_UNDEF ? IMPORTED : DEFINED);
        if (selected && entry.st_value != 0 && entry.st_shndx != SHN_ABS && entry.st_name < size &&
            strings[entry.st_name])
            add_symbol(table, &entry, strings + entry.st_name);
    }
    return true;
}

/* MiniDebugInfo is a compressed ELF file whose symbol table has what .dynsym lacks. Returns whether
 * the image has any. */
static bool add_mini_debug_info(struct symbol_table *table, const struct elf_image *image)
{
    Elf_Scn *section = image ? elf_image_section(image, ".gnu_debugdata") : NULL;
    if (!section)
        return false;
    const struct byte_cursor packed = bytes_of(elf_getdata(section, NULL));
    g_autoptr(GBytes) bytes = decompress_xz(packed.next, bytes_left(&packed), &table->problem);
    if (bytes) {
        size_t size;
        char *contents = (char *)g_bytes_get_data(bytes, &size);
        const struct elf_image inner = {.elf = elf_memory(contents, size), .fd = -1};
        if (!add_section(table, &inner, SHT_SYMTAB, DEFINED))
            unreadable(&table->problem, "holds no symbol table");
        elf_end(inner.elf);
    }
    g_prefix_error(&table->problem, ".gnu_debugdata of %s ", image->path);
    return true;
}

static bool calls_hooks(const struct elf_image *image)
{
    Elf_Scn *section = image ? elf_image_section_of_type(image, SHT_DYNSYM) : NULL;
    Elf_Data *entries = elf_getdata(section, NULL);
    GElf_Shdr header;
    GElf_Sym entry;
    if (!gelf_getshdr(section, &header))
        return false;
    for (int i = 1; gelf_getsym(entries, i, &entry); i++)
        if (entry.st_shndx == SHN_UNDEF &&
            g_strcmp0(elf_strptr(image->elf, header.sh_link, entry.st_name),
                      "__cyg_profile_func_enter") == 0)
            return true;
    return false;
}

static bool is_fixed_executable(const struct elf_image *image)
{
    GElf_Ehdr header;
    return image && gelf_getehdr(image->elf, &header) && header.e_type == ET_EXEC;
}

static void add_needed(struct symbol_table *table, const struct elf_image *binary)
{
    Elf_Scn *section = elf_image_section_of_type(binary, SHT_DYNAMIC);
    Elf_Data *entries = elf_getdata(section, NULL);
    GElf_Shdr header;
    GElf_Dyn entry;
    if (!gelf_getshdr(section, &header))
        return;
    for (int i = 0; gelf_getdyn(entries, i, &entry); i++) {
        const char *name = entry.d_tag == DT_NEEDED
                               ? elf_strptr(binary->elf, header.sh_link, entry.d_un.d_val)
                               : NULL;
        if (name)
            g_ptr_array_add(table->needed, g_path_get_basename(name));
    }
}

/* An old version is written "cfree@GLIBC_2.2.5", the default one "free" or "free@@GLIBC_2.2.5". */
bool symbol_is_old_version(const struct elf_symbol *symbol)
{
    const char *at = strchr(symbol->name, '@');
    return at && at[1] != '@';
}

static bool is_more_public(const struct elf_symbol *a, const struct elf_symbol *b)
{
    if (a->indirect != b->indirect) /* the code there is the resolver's */
        return b->indirect;
    if (a->local != b->local)
        return b->local;
    if (symbol_is_old_version(a) != symbol_is_old_version(b))
        return symbol_is_old_version(b);
    if (strspn(a->name, "_") != strspn(b->name, "_"))
        return strspn(a->name, "_") < strspn(b->name, "_");
    if (strcspn(a->name, "@") != strcspn(b->name, "@"))
        return strcspn(a->name, "@") < strcspn(b->name, "@");
    return strcmp(a->name, b->name) < 0;
}

/* Leaves one symbol at each address, and none inside another. Those that shared an address are
 * copied to `sharing`, which may be NULL. */
static void sort_and_merge(GArray *array, GArray *sharing)
{
    ranges_sort(array);
    struct elf_symbol *symbols = (void *)array->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < array->len; i++) {
        struct elf_symbol next = symbols[i], *last = kept ? &symbols[kept - 1] : NULL;
        if (last && last->range.start == next.range.start) {
            uint64_t size = MAX(last->range.size, next.range.size);
            if (sharing && !last->shares_address)
                g_array_append_vals(sharing, last, 1);
            if (sharing)
                g_array_append_val(sharing, next);
            if (is_more_public(&next, last))
                *last = next;
            last->shares_address = true;
            last->range.size = size;
        } else if (!last || next.range.start - last->range.start + MAX(next.range.size, 1) >
                                last->range.size) {
            symbols[kept++] = next;
        }
    }
    g_array_set_size(array, kept);
}

/* C libraries make their aliases weak, as `index` is for `strchr`. */
static bool is_better_ifunc_name(const struct elf_symbol *a, const struct elf_symbol *b)
{
    if (a->weak != b->weak && !a->local && !b->local && *a->name != '_' && *b->name != '_')
        return b->weak;
    return is_more_public(a, b);
}

const struct elf_symbol *symbol_table_ifunc(const struct symbol_table *table, uint64_t address)
{
    const struct elf_symbol *function = ranges_find(table->functions, address), *best = NULL;
    if (!function || function->range.start != address)
        return NULL;
    unsigned count;
    const struct elf_symbol *symbols = symbol_table_all_at(table, function, &count);
    for (unsigned i = 0; i < count; i++)
        if (symbols[i].indirect && (!best || is_better_ifunc_name(&symbols[i], best)))
            best = &symbols[i];
    return best;
}

void symbol_table_find_implementations(struct symbol_table *table, const struct elf_image *binary)
{
    for (guint i = 0; i < table->functions->len; i++) {
        const struct elf_symbol *function = symbol_at(table->functions, i);
        if ((function->indirect || function->shares_address) && !function->imported &&
            symbol_table_ifunc(table, function->range.start))
            plt_find_implementations(binary, function->range, table->implementations);
    }
    ranges_sort(table->implementations);
}

const struct ifunc_implementation *symbol_table_implemented_at(const struct symbol_table *table,
                                                               uint64_t address, unsigned *count)
{
    const struct ifunc_implementation *first = ranges_find(table->implementations, address);
    const struct ifunc_implementation *all = (const void *)table->implementations->data;

    for (*count = first != NULL; first && first > all && first[-1].range.start == address; first--)
        ++*count;
    return first;
}

struct symbol_table *symbol_table_read(const struct elf_image *binary,
                                       const struct elf_image *debug_file)
{
    struct symbol_table *table = g_new0(struct symbol_table, 1);
    table->functions = g_array_new(false, false, sizeof(struct elf_symbol));
    table->variables = g_array_new(false, false, sizeof(struct elf_symbol));
    table->sharing = g_array_new(false, false, sizeof(struct elf_symbol));
    table->imports = g_array_new(false, false, sizeof(struct elf_symbol));
    table->stubs = g_array_new(false, false, sizeof(struct ifunc_stub));
    table->implementations = g_array_new(false, false, sizeof(struct ifunc_implementation));
    table->string_tables = g_ptr_array_new_with_free_func(g_free);
    table->needed = g_ptr_array_new_with_free_func(g_free);

    bool complete = add_section(table, debug_file, SHT_SYMTAB, DEFINED | IMPORTED) ||
                    add_section(table, binary, SHT_SYMTAB, DEFINED);
    if (!complete && !add_section(table, binary, SHT_DYNSYM, DEFINED | IMPORTED))
        add_section(table, debug_file, SHT_DYNSYM, DEFINED | IMPORTED);
    if (!complete && !add_mini_debug_info(table, binary))
        add_mini_debug_info(table, debug_file);
    if (is_fixed_executable(binary)) {
        if (complete)
            add_section(table, binary, SHT_DYNSYM, IMPORTED);
        add_needed(table, binary);
    }

    const struct elf_image *code = binary ? binary : debug_file;
    table->instrumented = calls_hooks(code);
    if (table->instrumented)
        plt_find_ifunc_stubs(code, table->stubs);
    ranges_sort(table->stubs);

    sort_and_merge(table->functions, table->sharing);
    sort_and_merge(table->variables, NULL);
    for (guint i = 0; i < table->functions->len; i++)
        if (symbol_at(table->functions, i)->imported)
            g_array_append_vals(table->imports, symbol_at(table->functions, i), 1);
    return table;
}

void symbol_table_free(struct symbol_table *table)
{
    if (!table)
        return;
    g_array_unref(table->functions);
    g_array_unref(table->variables);
    g_array_unref(table->sharing);
    g_array_unref(table->imports);
    g_array_unref(table->stubs);
    g_array_unref(table->implementations);
    g_clear_error(&table->problem);
    g_clear_pointer(&table->versions, g_hash_table_unref);
    g_ptr_array_unref(table->needed);
    g_clear_pointer(&table->exports, g_hash_table_unref);
    g_ptr_array_unref(table->string_tables);
    g_free(table);
}

static char *without_version(const char *name)
{
    return g_strndup(name, strcspn(name, "@"));
}

static void add_exports(GHashTable *exports, const GArray *symbols)
{
    for (guint i = 0; i < symbols->len; i++) {
        struct elf_symbol *symbol = symbol_at(symbols, i);
        if (!symbol->local && !symbol->imported && !symbol_is_old_version(symbol))
            g_hash_table_insert(exports, without_version(symbol->name), symbol);
    }
}

const struct elf_symbol *symbol_table_export(struct symbol_table *table, const char *name)
{
    if (!table->exports) {
        table->exports = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        add_exports(table->exports, table->functions);
        add_exports(table->exports, table->sharing);
    }
    g_autofree char *key = without_version(name);
    return g_hash_table_lookup(table->exports, key);
}

const struct elf_symbol *symbol_table_all_at(const struct symbol_table *table,
                                             const struct elf_symbol *function, unsigned *count)
{
    *count = 1;
    if (!function->shares_address)
        return function;
    const struct elf_symbol *first = ranges_find(table->sharing, function->range.start);
    for (; first > symbol_at(table->sharing, 0) && first[-1].range.start == function->range.start;
         first--)
        ++*count;
    return first;
}

static char *without_suffixes(const char *name)
{
    return g_strndup(name, strcspn(name, "."));
}

/* LTO and clang add further suffixes after these. */
static bool has_first_suffix(const char *name, const char *suffix)
{
    const char *dot = strchr(name, '.');
    return dot && g_str_has_prefix(dot, suffix) && strchr(".@", dot[strlen(suffix)]);
}

bool symbol_has_suffix(const struct elf_symbol *symbol, const char *suffix)
{
    for (const char *dot = strchr(symbol->name, '.'); dot; dot = strchr(dot + 1, '.'))
        /* Rust's symbols have ".." between the parts of a path. */
        if (dot != symbol->name && dot[-1] != '.' && has_first_suffix(dot, suffix))
            return true;
    return false;
}

bool symbol_is_generated_resolver(const struct elf_symbol *symbol)
{
    return has_first_suffix(symbol->name, ".resolver");
}

static void index_versions(struct symbol_table *table)
{
    table->versions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < table->functions->len; i++) {
        struct elf_symbol *symbol = symbol_at(table->functions, i);
        if (symbol_is_generated_resolver(symbol))
            g_hash_table_insert(table->versions, without_suffixes(symbol->name), symbol);
    }
    for (guint i = 0; g_hash_table_size(table->versions) > 0 && i < table->functions->len; i++) {
        struct elf_symbol *symbol = symbol_at(table->functions, i);
        g_autofree char *base = without_suffixes(symbol->name);
        /* lld gives the bare name to the stub, which has no size. */
        if ((has_first_suffix(symbol->name, ".default") || strcmp(base, symbol->name) == 0) &&
            symbol->range.size > 0 && g_hash_table_contains(table->versions, base))
            g_hash_table_insert(table->versions, g_steal_pointer(&base), symbol);
    }
}

const struct elf_symbol *symbol_table_versions(struct symbol_table *table, const char *name)
{
    if (!table->versions)
        index_versions(table);
    g_autofree char *base = without_suffixes(name);
    return g_hash_table_lookup(table->versions, base);
}

#include "symbolizer/symbol_table.h"

#include <string.h>

enum symbol_selection { DEFINED = 1, IMPORTED = 2 };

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
static bool is_old_version(const char *name)
{
    const char *at = strchr(name, '@');
    return at && at[1] != '@';
}

static bool is_more_public(const struct elf_symbol *a, const struct elf_symbol *b)
{
    if (a->local != b->local)
        return b->local;
    if (is_old_version(a->name) != is_old_version(b->name))
        return is_old_version(b->name);
    if (strspn(a->name, "_") != strspn(b->name, "_"))
        return strspn(a->name, "_") < strspn(b->name, "_");
    if (strcspn(a->name, "@") != strcspn(b->name, "@"))
        return strcspn(a->name, "@") < strcspn(b->name, "@");
    return strcmp(a->name, b->name) < 0;
}

/* Leaves one symbol at each address, and none inside another. */
static void sort_and_merge(GArray *array)
{
    ranges_sort(array);
    struct elf_symbol *symbols = (void *)array->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < array->len; i++) {
        struct elf_symbol next = symbols[i], *last = kept ? &symbols[kept - 1] : NULL;
        if (last && last->range.start == next.range.start) {
            uint64_t size = MAX(last->range.size, next.range.size);
            if (is_more_public(&next, last))
                *last = next;
            last->range.size = size;
        } else if (!last || next.range.start - last->range.start + MAX(next.range.size, 1) >
                                last->range.size) {
            symbols[kept++] = next;
        }
    }
    g_array_set_size(array, kept);
}

struct symbol_table *symbol_table_read(const struct elf_image *binary,
                                       const struct elf_image *debug_file)
{
    struct symbol_table *table = g_new0(struct symbol_table, 1);
    table->functions = g_array_new(false, false, sizeof(struct elf_symbol));
    table->variables = g_array_new(false, false, sizeof(struct elf_symbol));
    table->string_tables = g_ptr_array_new_with_free_func(g_free);
    table->needed = g_ptr_array_new_with_free_func(g_free);

    bool complete = add_section(table, debug_file, SHT_SYMTAB, DEFINED | IMPORTED) ||
                    add_section(table, binary, SHT_SYMTAB, DEFINED);
    if (!complete && !add_section(table, binary, SHT_DYNSYM, DEFINED | IMPORTED))
        add_section(table, debug_file, SHT_DYNSYM, DEFINED | IMPORTED);
    if (is_fixed_executable(binary)) {
        if (complete)
            add_section(table, binary, SHT_DYNSYM, IMPORTED);
        add_needed(table, binary);
    }

    sort_and_merge(table->functions);
    sort_and_merge(table->variables);
    return table;
}

void symbol_table_free(struct symbol_table *table)
{
    if (!table)
        return;
    g_array_unref(table->functions);
    g_array_unref(table->variables);
    g_ptr_array_unref(table->needed);
    g_clear_pointer(&table->exports, g_hash_table_unref);
    g_ptr_array_unref(table->string_tables);
    g_free(table);
}

static char *without_version(const char *name)
{
    return g_strndup(name, strcspn(name, "@"));
}

const struct elf_symbol *symbol_table_export(struct symbol_table *table, const char *name)
{
    if (!table->exports) {
        table->exports = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (unsigned i = 0; i < table->functions->len; i++) {
            struct elf_symbol *symbol = &g_array_index(table->functions, struct elf_symbol, i);
            if (!symbol->local && !symbol->imported && !is_old_version(symbol->name))
                g_hash_table_insert(table->exports, without_version(symbol->name), symbol);
        }
    }
    g_autofree char *key = without_version(name);
    return g_hash_table_lookup(table->exports, key);
}

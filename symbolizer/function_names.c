#include "symbolizer/function_names.h"

#include <string.h>

#include "support/patterns.h"
#include "symbolizer/names.h"

enum { MAX_FOLDED_SHOWN = 4 };

#define OPENMP_REGION "._omp_fn."

static const struct elf_symbol *find_by_name(const GArray *functions, const char *name,
                                             size_t length)
{
    for (guint i = 0; i < functions->len; i++) {
        const struct elf_symbol *function = &g_array_index(functions, struct elf_symbol, i);
        if (strncmp(function->name, name, length) == 0 && !function->name[length])
            return function;
    }
    return NULL;
}

/* Returns the name that the Fortran source has for the function, or NULL. An OpenMP region is named
 * after the procedure that it is part of. */
static char *fortran_name(struct symbol_file *file, const struct elf_symbol *function,
                          const char *name)
{
    const size_t length = strcspn(name, ".");
    const char *region = name + length;
    if (!may_be_external_fortran(name) || (*region && !g_str_has_prefix(region, OPENMP_REGION)))
        return NULL;
    if (*region)
        function = find_by_name(module_symbols(file)->functions, name, length);
    struct debug_info *info = function ? module_debug_info(file) : NULL;
    const char *written =
        info ? debug_info_function(info, function->range.start).fortran_name : NULL;
    g_autofree char *whole = written ? g_strconcat(written, region, NULL) : NULL;
    return whole ? g_utf8_make_valid(whole, -1) : NULL;
}

/* The name of one symbol, whatever else has its address. A version's suffix names a processor or
 * its features, as in "sum.avx2", so no list could know them all. */
static char *own_name(struct symbol_file *file, const struct elf_symbol *function)
{
    const char *suffix = strchr(function->name, '.');
    const bool is_version = suffix && !strstr(suffix, OPENMP_REGION) &&
                            symbol_table_versions(module_symbols(file), function->name);
    g_autofree char *bare =
        is_version ? g_strndup(function->name, (size_t)(suffix - function->name)) : NULL;
    return readable_name(bare ? bare : function->name);
}

/* The symbol table does not say whether two symbols are one function's aliases, or two functions
 * that the linker or the compiler has folded. These forms are taken for aliases. */
static bool is_alias(const struct elf_symbol *symbol)
{
    const char *name = symbol->name;
    return symbol->indirect || symbol_is_old_version(symbol) ||
           (!is_mangled(name) && name[0] == '_' && (name[1] == '_' || g_ascii_isupper(name[1])));
}

/* C libraries make their aliases weak, as `index` is for `strchr`. */
static bool has_weak_c_name(const struct elf_symbol *symbols, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (symbols[i].weak && !is_mangled(symbols[i].name))
            return true;
    return false;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

bool function_names_folded(struct symbol_file *file, const struct elf_symbol *function,
                           GPtrArray *names)
{
    unsigned count;
    const struct elf_symbol *symbols = symbol_table_all_at(module_symbols(file), function, &count);
    if (count < 2 || function->imported)
        return false;
    /* Where calls are counted, a name too many is better than a count under the wrong one. */
    if (!module_symbols(file)->instrumented && has_weak_c_name(symbols, count))
        return false;

    g_autoptr(GPtrArray) found = g_ptr_array_new();
    for (unsigned i = 0; i < count; i++)
        if (symbols[i].range.size == function->range.size && !is_alias(&symbols[i]))
            g_ptr_array_add(found, (void *)&symbols[i]);
    if (found->len < 2)
        return false;
    for (guint i = 0; i < found->len; i++)
        found->pdata[i] =
            (void *)symbolizer_intern(file->symbolizer, own_name(file, found->pdata[i]));
    g_ptr_array_sort(found, compare_names);
    if (found->pdata[0] == found->pdata[found->len - 1])
        return false;
    for (guint i = 0; i < found->len; i++)
        if (i == 0 || found->pdata[i] != found->pdata[i - 1])
            g_ptr_array_add(names, found->pdata[i]);
    return true;
}

static char *joined_name(const GPtrArray *names)
{
    GString *joined = g_string_new(names->pdata[0]);
    for (guint i = 1; i < MIN(names->len, MAX_FOLDED_SHOWN); i++)
        g_string_append_printf(joined, NAME_SEPARATOR "%s", (const char *)names->pdata[i]);
    if (names->len > MAX_FOLDED_SHOWN)
        g_string_append_printf(joined, NAME_SEPARATOR "%u more", names->len - MAX_FOLDED_SHOWN);
    return g_string_free(joined, false);
}

const char *function_name_of_symbol(struct symbol_file *file, const struct elf_symbol *function)
{
    g_autoptr(GPtrArray) folded = function->shares_address ? g_ptr_array_new() : NULL;
    if (folded && function_names_folded(file, function, folded))
        return symbolizer_intern(file->symbolizer, joined_name(folded));

    g_autofree char *name = own_name(file, function);
    char *written = fortran_name(file, function, name);
    return symbolizer_intern(file->symbolizer, written ? written : g_steal_pointer(&name));
}

static void add_name(struct symbol_file *file, const struct elf_symbol *function, GPtrArray *names)
{
    const char *name = symbolizer_intern(file->symbolizer, own_name(file, function));
    if (!g_ptr_array_find(names, name, NULL))
        g_ptr_array_add(names, (void *)name);
}

void function_names_of_aliases(struct symbol_file *file, const struct elf_symbol *function,
                               GPtrArray *names)
{
    unsigned count;
    const struct elf_symbol *symbols = symbol_table_all_at(module_symbols(file), function, &count);
    for (unsigned i = 0; i < count; i++)
        g_ptr_array_add(names,
                        (void *)symbolizer_intern(file->symbolizer, own_name(file, &symbols[i])));
}

void function_names_implemented(struct symbol_file *file, uint64_t address, GPtrArray *names)
{
    const struct symbol_table *table = module_symbols(file);
    unsigned count, alias_count;
    const struct ifunc_implementation *found = symbol_table_implemented_at(table, address, &count);
    for (unsigned i = 0; i < count; i++) {
        const struct elf_symbol *aliases = symbol_table_all_at(
            table, ranges_find(table->functions, found[i].resolver), &alias_count);
        for (unsigned j = 0; j < alias_count; j++)
            if (aliases[j].indirect)
                add_name(file, &aliases[j], names);
    }
}

/* Several may share an implementation, as memcpy and memmove do. Returns NULL if there is none. */
static const char *name_of_ifuncs(struct symbol_file *file, uint64_t address)
{
    const struct symbol_table *table = module_symbols(file);
    unsigned count;
    const struct ifunc_implementation *found = symbol_table_implemented_at(table, address, &count);
    if (count == 0)
        return NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (unsigned i = 0; i < count; i++)
        add_name(file, symbol_table_ifunc(table, found[i].resolver), names);
    g_ptr_array_sort(names, compare_names);
    return symbolizer_intern(file->symbolizer, joined_name(names));
}

const char *function_name_of_callee(struct symbol_file *file, uint64_t address,
                                    const struct elf_symbol *function)
{
    /* The hooks report the function that the author wrote. */
    const char *name =
        function && module_symbols(file)->instrumented ? NULL : name_of_ifuncs(file, address);
    if (name || !function || !symbol_has_suffix(function, ".part"))
        return name;
    return symbolizer_intern(file->symbolizer, g_strconcat(function_name_of_symbol(file, function),
                                                           FUNCTION_PART, NULL));
}

const char *function_name_of_place(struct symbol_file *file, const struct source_place *place)
{
    const bool is_fortran = place->fortran_name && may_be_external_fortran(place->symbol);
    return symbolizer_intern(file->symbolizer,
                             readable_name(is_fortran ? place->fortran_name : place->symbol));
}

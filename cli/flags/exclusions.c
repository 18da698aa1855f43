#include "cli/flags/exclusions.h"

#include <string.h>

#include "analysis/views/corrected.h"
#include "support/patterns.h"
#include "symbolizer/symbolizer.h"

/* gcc passes all its options on in one environment variable, which Linux limits to 128 KiB. */
enum { MAX_LIST_BYTES = 64 * 1024 };

/* The functions that must stay instrumented. */
struct kept_functions {
    GString *names; /* without parameters, one a line */
    GHashTable *hot_names;
    const GPtrArray *system_folders;
    struct symbol_file *module; /* the one being visited */
};

static bool is_inside(const char *file, const GPtrArray *folders)
{
    for (unsigned i = 0; file && i < folders->len; i++)
        if (g_str_has_prefix(file, folders->pdata[i]))
            return true;
    return false;
}

static int by_calls_descending(const void *left, const void *right)
{
    const struct profile_function *const *a = left, *const *b = right;
    return ((*a)->calls < (*b)->calls) - ((*a)->calls > (*b)->calls);
}

GPtrArray *hot_functions(const struct profile *profile, struct hot_limits limits,
                         const GPtrArray *system_folders)
{
    GPtrArray *hot = g_ptr_array_new();
    g_autofree struct corrected *times = corrected_functions(profile);
    for (unsigned i = 0; i < profile->functions->len; i++) {
        struct profile_function *function = PROFILE_ROW(profile->functions, function, i);
        bool is_hot = function->calls >= MAX(limits.min_calls, 1) &&
                      times[i].total_ns / function->calls <= limits.max_mean_ns;
        if ((is_hot || function->muted) && function->symbol.name &&
            !is_inside(function->symbol.file, system_folders))
            g_ptr_array_add(hot, function);
    }
    g_ptr_array_sort(hot, by_calls_descending);
    return hot;
}

static bool is_identifier_byte(char c)
{
    return g_ascii_isalnum(c) || c == '_' || (c & 0x80);
}

const char *plain_tail(const char *text)
{
    const char *tail = text + strlen(text);
    while (tail > text && (is_identifier_byte(tail[-1]) || strchr(":~/.+-@", tail[-1])))
        tail--;
    return tail;
}

/* Cuts the name at the `open` that matches the `close` at `end`. */
static void cut_brackets(const char *name, char *end, char open, char close)
{
    for (size_t depth = 0; end > name; end--) {
        depth += *end == close;
        if (*end == open && --depth == 0) {
            *end = '\0';
            return;
        }
    }
}

static char *without_parameters(const char *name)
{
    char *copy = g_strdup(name), *end = strrchr(copy, ')');
    if (end && !strstr(end, "::")) /* a lambda's own come later: "main()::{lambda}" */
        cut_brackets(copy, end, '(', ')');
    return copy;
}

/* gcc spells template arguments, lambdas and anonymous namespaces in its own way, so only what
 * follows the last of them is sure to match: "::size" for "list<long>::size() const". */
static char *pattern_for(const char *name)
{
    g_autofree char *bare = without_parameters(name);
    char *word = g_strrstr(bare, "operator");
    char *after = word ? word + strlen("operator") : NULL;
    if (word && (word == bare || word[-1] == ':') && !is_identifier_byte(*after))
        *after = '\0';
    else if (g_str_has_suffix(bare, ">"))
        cut_brackets(bare, strrchr(bare, '>'), '<', '>');
    return g_strdup(plain_tail(bare));
}

/* gfortran's list takes a procedure's name without its module. */
static const char *name_for_gcc(const struct profile_symbol *symbol)
{
    const char *scope = g_strrstr(symbol->name, "::");
    const bool is_fortran =
        scope && symbol->file &&
        g_regex_match_simple("\\.f(or|[0-9]*)$", symbol->file, G_REGEX_CASELESS, 0);
    return is_fortran ? scope + strlen("::") : symbol->name;
}

static void add_kept_name(struct kept_functions *kept, const struct profile_symbol *symbol)
{
    if (!symbol->name || is_inside(symbol->file, kept->system_folders))
        return;
    g_autofree char *bare = without_parameters(symbol->name);
    g_string_append_printf(kept->names, "%s\n", bare);
}

static void visit_function(void *context, const struct listed_function *function)
{
    struct kept_functions *kept = context;
    /* What has no size is start-up code or a PLT entry, which the flags do not reach. */
    if (function->size == 0 || g_hash_table_contains(kept->hot_names, function->name))
        return;
    const char *file = symbol_file_function(kept->module, function->address)->file;
    add_kept_name(kept, &(struct profile_symbol){.name = function->name, .file = file});
}

/* Functions that this run did not call may matter in the next, so the binaries' symbols are read
 * too. */
static char *kept_function_names(const struct profile *profile, const GPtrArray *hot,
                                 const GPtrArray *system_folders)
{
    g_autoptr(GHashTable) hot_rows = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) hot_names = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < hot->len; i++) {
        const struct profile_function *function = hot->pdata[i];
        g_hash_table_add(hot_rows, hot->pdata[i]);
        g_hash_table_add(hot_names, (void *)function->symbol.name);
    }

    struct kept_functions kept = {g_string_new(NULL), hot_names, system_folders, NULL};
    bool *visited = g_new0(bool, profile->modules->len);
    struct symbolizer *symbolizer = symbolizer_new(NULL);
    for (unsigned i = 0; i < profile->functions->len; i++) {
        const struct profile_function *function = PROFILE_ROW(profile->functions, function, i);
        if (!g_hash_table_contains(hot_rows, function))
            add_kept_name(&kept, &function->symbol);

        uint32_t index = function->symbol.module;
        if (index == PROFILE_NONE || visited[index])
            continue;
        visited[index] = true;
        const struct profile_module *module = PROFILE_ROW(profile->modules, module, index);
        /* A later build of the program serves as well, so the build id is not given. */
        kept.module = symbolizer_add(symbolizer, module->path, NULL, -1);
        symbol_file_each_function(kept.module, visit_function, &kept);
    }
    symbolizer_free(symbolizer);
    g_free(visited);
    return g_string_free(kept.names, false);
}

char *exclusion_list(const struct profile *profile, const GPtrArray *hot,
                     const GPtrArray *system_folders, GPtrArray *unlisted)
{
    g_autofree char *kept = kept_function_names(profile, hot, system_folders);
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GString *list = g_string_new(NULL);
    for (unsigned i = 0; i < hot->len; i++) {
        const struct profile_function *function = hot->pdata[i];
        g_autofree char *pattern = pattern_for(name_for_gcc(&function->symbol));
        if (g_hash_table_contains(listed, pattern))
            continue;
        if (strstr(pattern, "+0x") || list->len + strlen(pattern) >= MAX_LIST_BYTES ||
            strstr(kept, pattern)) {
            g_ptr_array_add(unlisted, hot->pdata[i]);
            continue;
        }
        g_string_append_printf(list, "%s%s", list->len ? "," : "", pattern);
        g_hash_table_add(listed, g_steal_pointer(&pattern));
    }
    return g_string_free(list, false);
}

/* Both are sets of names. A coroutine's is without its mark. */
struct sorted_functions {
    GHashTable *coroutines, *all;
};

static void sort_function(void *context, const struct listed_function *function)
{
    struct sorted_functions *sorted = context;
    if (function->size == 0)
        return;
    g_auto(GStrv) names = g_strsplit(function->name, NAME_SEPARATOR, -1);
    for (char **name = names; *name; name++) {
        if (g_str_has_suffix(*name, COROUTINE_RESUME))
            g_hash_table_add(sorted->coroutines,
                             g_strndup(*name, strlen(*name) - strlen(COROUTINE_RESUME)));
        else if (!g_str_has_suffix(*name, COROUTINE_DESTROY))
            g_hash_table_add(sorted->all, g_strdup(*name));
    }
}

static bool sort_functions(char **paths, struct sorted_functions *sorted, GError **error)
{
    struct symbolizer *symbolizer = symbolizer_new(NULL);
    const char *problem = NULL;
    for (char **path = paths; *path && !problem; path++) {
        struct symbol_file *file = symbolizer_add(symbolizer, *path, NULL, -1);
        if ((problem = symbol_file_problem(file)))
            g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, problem);
        symbol_file_each_function(file, sort_function, sorted);
    }
    symbolizer_free(symbolizer);
    return !problem;
}

static unsigned count_others(const struct sorted_functions *sorted, char **entries)
{
    unsigned count = 0;
    GHashTableIter all;
    void *name;
    for (g_hash_table_iter_init(&all, sorted->all); g_hash_table_iter_next(&all, &name, NULL);) {
        g_autofree char *bare = without_parameters(name);
        char **entry = entries;
        while (*entry && !strstr(bare, *entry))
            entry++;
        count += *entry && !g_hash_table_contains(sorted->coroutines, name);
    }
    return count;
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

bool list_coroutines(char **paths, struct coroutine_list *list, GError **error)
{
    g_autoptr(GHashTable) coroutines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) patterns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct sorted_functions sorted = {coroutines, all};
    if (!sort_functions(paths, &sorted, error))
        return false;

    GHashTableIter each;
    void *name;
    for (g_hash_table_iter_init(&each, coroutines); g_hash_table_iter_next(&each, &name, NULL);)
        g_hash_table_add(patterns, pattern_for(name));
    g_hash_table_remove(patterns, ""); /* it would match everything */
    guint count;
    g_autofree char **entries = (char **)g_hash_table_get_keys_as_array(patterns, &count);
    qsort(entries, count, sizeof *entries, by_text);
    g_autofree char *joined = g_strjoinv(",", entries);
    if (strlen(joined) >= MAX_LIST_BYTES) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "the names of %u coroutines are too long for gcc's command line", count);
        return false;
    }
    *list = (struct coroutine_list){g_steal_pointer(&joined), g_hash_table_size(coroutines),
                                    count_others(&sorted, entries)};
    return true;
}

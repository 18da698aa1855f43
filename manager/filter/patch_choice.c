#include "manager/filter/patch_choice.h"

#include "manager/filter/rules.h"
#include "manager/util/locked.h"
#include "protocol/pattern_list.h"

struct patch_choice {
    struct symbol_registry *symbols;
    bool is_auto;
    char *problem;

    GMutex lock;
    struct patterns *patterns; /* NULL if there are none besides `auto` */
    struct patterns *valued;   /* those of ARGS, or NULL */
    GHashTable *by_module;     /* to its struct module_choice, or to NULL */
    GPtrArray *modules;        /* those that have one */
    GHashTable *allocators;    /* from a module to its struct linked_allocator, or to NULL */
};

static void module_choice_free(void *pointer)
{
    struct module_choice *of_module = pointer;

    if (!of_module)
        return;
    g_hash_table_unref(of_module->chosen);
    g_hash_table_unref(of_module->named);
    g_hash_table_unref(of_module->valued);
    g_free(of_module);
}

static char *without_auto(const char *list)
{
    GString *rest = g_string_new(NULL);

    for (struct word item; pattern_list_next(&list, &item);)
        if (!word_is(item, PATCH_AUTO))
            g_string_append_printf(rest, "%.*s\n", (int)item.length, item.text);
    return g_string_free(rest, false);
}

struct patch_choice *patch_choice_new(const struct settings *settings,
                                      struct symbol_registry *symbols)
{
    struct patch_choice *choice = g_new0(struct patch_choice, 1);
    g_autoptr(GError) error = NULL;

    choice->symbols = symbols;
    choice->is_auto = settings_patch_is_auto(settings);
    choice->by_module = g_hash_table_new_full(NULL, NULL, NULL, module_choice_free);
    choice->modules = g_ptr_array_new();
    choice->allocators = g_hash_table_new_full(NULL, NULL, NULL, linked_allocator_free);
    g_autofree char *list =
        choice->is_auto ? without_auto(settings->patch) : g_strdup(settings->patch);
    if (list && *list)
        choice->patterns = patterns_new(list, &error);
    const char *setting = error ? "PATCH" : "ARGS";
    if (settings->args)
        choice->valued = patterns_new_counted(settings->args, error ? NULL : &error);
    if (error)
        choice->problem = g_strdup_printf(SETTING_PREFIX "%s: %s", setting, error->message);
    return choice;
}

void patch_choice_free(struct patch_choice *choice)
{
    g_clear_pointer(&choice->patterns, patterns_free);
    g_clear_pointer(&choice->valued, patterns_free);
    g_hash_table_unref(choice->by_module);
    g_ptr_array_unref(choice->modules);
    g_hash_table_unref(choice->allocators);
    g_free(choice->problem);
    g_free(choice);
}

const char *patch_choice_problem(const struct patch_choice *choice)
{
    return choice->problem;
}

static bool has_patch_setting(const struct patch_choice *choice)
{
    return choice->is_auto || choice->patterns;
}

bool patch_choice_is_on(const struct patch_choice *choice)
{
    return has_patch_setting(choice) || choice->valued;
}

struct search {
    struct patterns *patterns;
    struct symbol_file *file;
    struct module_choice *found;
    bool is_for_values;
    bool takes_all; /* of the functions that have a symbol */
    bool skips_private;
    int count_for_all;
};

static unsigned match_names(const struct search *search, const struct listed_function *function)
{
    g_autoptr(GPtrArray) names = g_ptr_array_copy((GPtrArray *)function->other_names, NULL, NULL);
    unsigned match = patterns_match_name(search->patterns, function->name);

    symbol_file_aliases(search->file, function->address, names);
    for (guint i = 0; i < names->len; i++)
        match |= patterns_match_name(search->patterns, names->pdata[i]);
    return match;
}

/* Otherwise `handle_*` would find the C library's handle_intel, and all its debug information would
 * be read for that. */
static bool is_out_of_reach(const struct search *search, const struct listed_function *function)
{
    return search->skips_private && function->name && function->other_names->len == 0 &&
           !symbol_file_export(search->file, function->name) &&
           !patterns_have_name(search->patterns, function->name);
}

static void consider_function(void *context, const struct listed_function *function)
{
    const struct search *search = context;
    struct patterns *patterns = search->patterns;

    if (function->is_import || is_out_of_reach(search, function) ||
        symbol_file_behind_stub(search->file, function->address) != function->address)
        return;
    const unsigned match = match_names(search, function);
    const bool is_in_file =
        patterns_concern(patterns, PATTERN_OF_FILE) &&
        patterns_match(patterns, PATTERN_OF_FILE,
                       symbol_file_function(search->file, function->address)->file);
    const int count = patterns_take_count(patterns);
    void *address = GSIZE_TO_POINTER(function->address);

    if (!match && !is_in_file && !search->takes_all)
        return;
    g_hash_table_add(search->found->chosen, address);
    if (match & PATTERN_MATCH_EXACT || search->is_for_values)
        g_hash_table_add(search->found->named, address);
    if (search->is_for_values)
        g_hash_table_insert(
            search->found->valued, address,
            GINT_TO_POINTER(count != NO_PATTERN_COUNT ? count : search->count_for_all));
}

static void apply_patterns(struct patch_choice *choice, struct patterns *patterns,
                           struct module *module, struct module_choice *found)
{
    LOCKED(&choice->symbols->lock);
    struct search search = {patterns, module->file, found, patterns == choice->valued};

    *(search.is_for_values ? &search.takes_all : &found->is_whole) |=
        patterns_match(patterns, PATTERN_OF_MODULE, module->path);
    search.skips_private =
        search.is_for_values && !search.takes_all && module->kind == MODULE_C_LIBRARY;
    search.count_for_all = patterns_take_count(patterns);
    if (search.takes_all || patterns_concern(search.patterns, PATTERN_OF_NAME) ||
        patterns_concern(search.patterns, PATTERN_OF_FILE))
        symbol_file_each_function(module->file, consider_function, &search);
}

static const struct linked_allocator *allocator_in(struct patch_choice *choice,
                                                   struct module *module)
{
    void *found;

    if (!g_hash_table_lookup_extended(choice->allocators, module, NULL, &found)) {
        found = linked_allocator_find(choice->symbols, module);
        g_hash_table_insert(choice->allocators, module, found);
    }
    return found;
}

const struct linked_allocator *patch_choice_allocator(struct patch_choice *choice,
                                                      struct module *module)
{
    LOCKED(&choice->lock);

    return allocator_in(choice, module);
}

static struct module_choice *choose(struct patch_choice *choice, struct module *module)
{
    const enum module_kind kind = module->kind;

    if (kind == MODULE_OURS || kind == MODULE_LOADER)
        return NULL;
    struct module_choice *found = g_new(struct module_choice, 1);
    *found = (struct module_choice){choice->is_auto && kind == MODULE_ORDINARY,
                                    g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                                    g_hash_table_new(NULL, NULL)};
    if (has_patch_setting(choice))
        found->allocator = allocator_in(choice, module);
    if (choice->patterns)
        apply_patterns(choice, choice->patterns, module, found);
    if (choice->valued)
        apply_patterns(choice, choice->valued, module, found);
    if (!found->is_whole && g_hash_table_size(found->chosen) == 0 && !found->allocator)
        g_clear_pointer(&found, module_choice_free);
    return found;
}

const struct module_choice *patch_choice_of(struct patch_choice *choice, struct module *module)
{
    if (!patch_choice_is_on(choice))
        return NULL;
    LOCKED(&choice->lock);
    void *found;

    if (!g_hash_table_lookup_extended(choice->by_module, module, NULL, &found)) {
        found = choose(choice, module);
        g_hash_table_insert(choice->by_module, module, found);
        if (found)
            g_ptr_array_add(choice->modules, module);
    }
    return found;
}

bool module_choice_has(const struct module_choice *chosen, uint64_t address)
{
    return chosen->is_whole || g_hash_table_contains(chosen->chosen, GSIZE_TO_POINTER(address));
}

bool patch_choice_names(struct patch_choice *choice, const struct function *function)
{
    const struct module_choice *of_module = patch_choice_of(choice, function->entry_module);

    return of_module &&
           g_hash_table_contains(of_module->named, GSIZE_TO_POINTER(function->entry_address));
}

GPtrArray *patch_choice_modules(struct patch_choice *choice)
{
    LOCKED(&choice->lock);
    return g_ptr_array_copy(choice->modules, NULL, NULL);
}

void patch_choice_report(struct patch_choice *choice, struct diagnostics *diagnostics)
{
    LOCKED(&choice->lock);

    if (choice->patterns)
        report_unmatched_patterns("PATCH", choice->patterns, "", diagnostics);
    if (choice->valued)
        report_unmatched_patterns(
            "ARGS", choice->valued,
            "; a function that the compiler has inlined everywhere has no calls", diagnostics);
}

#include "manager/filter/value_plans.h"

#include "manager/util/locked.h"
#include "support/abbreviate.h"
#include "support/patterns.h"

enum { MAX_NAMED_FUNCTIONS = 3, NAME_LENGTH = 60 };

enum lack { LACKS_TYPES, LACKS_OWN_CODE, LACKS_ROOM, LACKS_INLINED_CALLS, LACKS };

/* The names go between the two parts. */
static const char *const WARNINGS[LACKS][2] = {
    [LACKS_TYPES] = {"no values were recorded for ",
                     ": no debug information gives the types; compile with -g, or say how many "
                     "integers to take, as in NAME@2"},
    [LACKS_OWN_CODE] =
        {"no values were recorded for ",
         ": they share their code, so the types are in doubt; NAME@2 takes two integers"},
    [LACKS_ROOM] = {"no values were recorded for ",
                    ": the code has no room for their jumps; -falign-functions=16 mostly mends it"},
    [LACKS_INLINED_CALLS] = {"the compiler has also inlined ",
                             ", and no values are recorded there"},
};

struct value_plans {
    struct symbol_registry *symbols;
    struct value_layouts *layouts;
    GHashTable *lacking[LACKS]; /* sets of the symbolizer's names */
};

struct value_plans *value_plans_new(struct symbol_registry *symbols, struct value_layouts *layouts)
{
    struct value_plans plans = {symbols, layouts};

    for (int lack = 0; lack < LACKS; lack++)
        plans.lacking[lack] = g_hash_table_new(NULL, NULL);
    return g_memdup2(&plans, sizeof plans);
}

void value_plans_free(struct value_plans *plans)
{
    for (int lack = 0; lack < LACKS; lack++)
        g_hash_table_unref(plans->lacking[lack]);
    g_free(plans);
}

static const struct value_layout *lay_out(struct value_plans *plans, struct symbol_file *file,
                                          uint64_t address, int count)
{
    const char *name = symbol_file_callee(file, address)->name;
    g_autofree struct signature *signature = symbol_file_signature(file, address);

    if (!signature && count != NO_PATTERN_COUNT)
        signature = symbol_file_integer_signature(file, address, (unsigned)count);
    if (!signature) {
        g_hash_table_add(
            plans->lacking[strstr(name, NAME_SEPARATOR) ? LACKS_OWN_CODE : LACKS_TYPES],
            (void *)name);
        return NULL;
    }
    /* gcc says so of every function that it has cloned, and a clone has no `start`. */
    if (symbol_file_function(file, address)->start && symbol_file_is_inlined(file, address))
        g_hash_table_add(plans->lacking[LACKS_INLINED_CALLS], (void *)name);
    return value_layouts_add(plans->layouts, name, signature);
}

GHashTable *value_plans_captures(struct value_plans *plans, struct module *module,
                                 const struct module_choice *chosen)
{
    if (g_hash_table_size(chosen->valued) == 0)
        return NULL;
    LOCKED(&plans->symbols->lock);
    GHashTable *captures = g_hash_table_new(NULL, NULL);
    GHashTableIter all;
    void *address, *count;

    for (g_hash_table_iter_init(&all, chosen->valued);
         g_hash_table_iter_next(&all, &address, &count);) {
        const struct value_layout *layout =
            symbol_file_starts_function(module->file, GPOINTER_TO_SIZE(address))
                ? lay_out(plans, module->file, GPOINTER_TO_SIZE(address), GPOINTER_TO_INT(count))
                : NULL;
        if (layout)
            g_hash_table_insert(captures, address, (void *)&layout->capture);
    }
    return captures;
}

void value_plans_add_plan(struct value_plans *plans, struct module *module, const struct plan *plan)
{
    LOCKED(&plans->symbols->lock);

    for (guint i = 0; i < plan->uncaptured->len; i++) {
        const uint64_t address = g_array_index(plan->uncaptured, uint64_t, i);
        g_hash_table_add(plans->lacking[LACKS_ROOM],
                         (void *)symbol_file_callee(module->file, address)->name);
    }
}

static void report_lack(GHashTable *lacking, enum lack lack, struct diagnostics *diagnostics)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(lacking), (GCompareFunc)strcmp);
    g_autoptr(GString) text = g_string_append(g_string_new(DIAGNOSTIC_WARNING), WARNINGS[lack][0]);
    guint count = 0;

    for (const GList *name = names; name && count < MAX_NAMED_FUNCTIONS; name = name->next) {
        g_autofree char *shown = abbreviate_name(name->data, NAME_LENGTH);
        g_string_append_printf(text, "%s%s", count++ ? ", " : "", shown);
    }
    if (g_hash_table_size(lacking) > count)
        g_string_append_printf(text, " and %u more", g_hash_table_size(lacking) - count);
    diagnostics_add(diagnostics, g_string_append(text, WARNINGS[lack][1])->str, 0);
}

void value_plans_report(const struct value_plans *plans, struct diagnostics *diagnostics)
{
    for (enum lack lack = 0; lack < LACKS; lack++)
        if (g_hash_table_size(plans->lacking[lack]) > 0)
            report_lack(plans->lacking[lack], lack, diagnostics);
}

#include "manager/filter/rules.h"

#include "manager/util/locked.h"
#include "protocol/trigger_list.h"
#include "support/patterns.h"
#include "symbolizer/machine_code.h"

enum { MAX_NAMED_PATTERNS = 5 };

struct rule {
    const char *setting;
    struct patterns *patterns;
    unsigned action;
};

static struct rule *rule_at(const struct rules *rules, guint index)
{
    return &g_array_index(rules->list, struct rule, index);
}

static void add_triggers(struct rules *rules, const char *list)
{
    struct word pattern;

    while (list && rules->trigger_count < MAX_TRIGGERS &&
           trigger_list_next(&list, &pattern, &rules->limits_ns[rules->trigger_count])) {
        g_autofree char *text = g_strndup(pattern.text, pattern.length);
        rules_add(rules, "TRIGGER", text,
                  ACTION_TIMED | ++rules->trigger_count << ACTION_LIMIT_SHIFT);
    }
}

struct rules *rules_new(const struct settings *settings)
{
    struct rules *rules = g_new0(struct rules, 1);

    rules->list = g_array_new(false, false, sizeof(struct rule));
    rules->resolved = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    rules->problems = g_ptr_array_new_with_free_func(g_free);
    rules->mutes = settings->mute == MUTE_AUTO;
    rules->policy.depth_limit = (uint32_t)settings->depth;
    rules->policy.only = rules_add(rules, "ONLY", settings->only, ACTION_ONLY);
    /* Patching cannot be undone, and a session that is steered may want the functions back. */
    const bool is_steered = settings->session || settings->start == START_PAUSED;
    rules_add(rules, "EXCLUDE", settings->exclude,
              ACTION_EXCLUDED | (is_steered ? 0 : ACTION_PERMANENT));
    rules->policy.times_only = !rules_are_in_force(rules);
    add_triggers(rules, settings->trigger);
    return rules;
}

void rules_free(struct rules *rules)
{
    for (guint i = 0; i < rules->list->len; i++)
        patterns_free(rule_at(rules, i)->patterns);
    g_array_unref(rules->list);
    g_hash_table_unref(rules->resolved);
    g_ptr_array_unref(rules->problems);
    g_free(rules);
}

bool rules_add(struct rules *rules, const char *setting, const char *list, unsigned action)
{
    g_autoptr(GError) error = NULL;
    struct rule rule = {setting, list ? patterns_new(list, &error) : NULL, action};

    if (error)
        g_ptr_array_add(rules->problems,
                        g_strdup_printf(SETTING_PREFIX "%s: %s", setting, error->message));
    if (rule.patterns)
        g_array_append_val(rules->list, rule);
    return rule.patterns;
}

bool rules_are_in_force(const struct rules *rules)
{
    return rules->list->len > 0 || rules->policy.depth_limit || rules->mutes;
}

struct resolution {
    const struct rules *rules;
    struct symbol_file *file;
    unsigned of_module; /* what all of its functions get */
    GArray *found;
};

/* Of several limits, the first stands. */
static unsigned combine(unsigned action, unsigned more)
{
    return action & more & ACTION_TIMED ? action : action | more;
}

static void resolve_function(void *context, uint64_t address, uint64_t size, const char *name)
{
    const struct resolution *resolution = context;
    struct function_action found = {address, resolution->of_module};

    (void)size;
    for (guint i = 0; i < resolution->rules->list->len; i++) {
        const struct rule *rule = rule_at(resolution->rules, i);
        bool matches = patterns_match(rule->patterns, PATTERN_OF_NAME, name);
        if (patterns_concern(rule->patterns, PATTERN_OF_FILE))
            matches |= patterns_match(rule->patterns, PATTERN_OF_FILE,
                                      symbol_file_function(resolution->file, address)->file);
        if (matches)
            found.action = combine(found.action, rule->action);
    }
    if (found.action)
        g_array_append_val(resolution->found, found);
}

/* By its unwinding tables, which also know the functions that have lost their names. */
static void resolve_whole_module(const struct resolution *resolution)
{
    struct machine_code *symbols = machine_code_open(resolution->file);
    const GArray *parts = symbols ? machine_code_parts(symbols) : NULL;

    for (guint i = 0; parts && i < parts->len; i++) {
        const struct function_action found = {g_array_index(parts, struct range, i).start,
                                              resolution->of_module};
        g_array_append_val(resolution->found, found);
    }
    g_clear_pointer(&symbols, machine_code_free);
}

/* A module without hooks is read too: it may own the address of a function that another inlined,
 * as libstdc++ does for the members of std::string. */
static void resolve(struct resolution *resolution, struct symbol_registry *symbols,
                    struct module *module)
{
    LOCKED(&symbols->lock);
    bool concerns_functions = false;

    for (guint i = 0; i < resolution->rules->list->len; i++) {
        const struct rule *rule = rule_at(resolution->rules, i);
        if (patterns_match(rule->patterns, PATTERN_OF_MODULE, module->path))
            resolution->of_module = combine(resolution->of_module, rule->action);
        concerns_functions |= patterns_concern(rule->patterns, PATTERN_OF_NAME) ||
                              patterns_concern(rule->patterns, PATTERN_OF_FILE);
    }
    if (resolution->of_module)
        resolve_whole_module(resolution);
    if (concerns_functions || resolution->of_module)
        symbol_file_each_function(module->file, resolve_function, resolution);
}

const GArray *rules_resolve(struct rules *rules, struct symbol_registry *symbols,
                            struct module *module)
{
    struct resolution resolution = {rules, module->file,
                                    .found = g_hash_table_lookup(rules->resolved, module)};

    if (!resolution.found) {
        resolution.found = g_array_new(false, false, sizeof(struct function_action));
        g_hash_table_insert(rules->resolved, module, resolution.found);
        resolve(&resolution, symbols, module);
    }
    return resolution.found;
}

unsigned rules_trigger_for(struct rules *rules, const char *name)
{
    unsigned action = 0;

    for (guint i = 0; i < rules->list->len; i++) {
        const struct rule *rule = rule_at(rules, i);
        if (rule->action & ACTION_TIMED && patterns_match(rule->patterns, PATTERN_OF_NAME, name))
            action = combine(action, rule->action);
    }
    return action >> ACTION_LIMIT_SHIFT;
}

static void report_rule(const struct rule *rule, struct diagnostics *diagnostics)
{
    g_autoptr(GPtrArray) unmatched = patterns_unmatched(rule->patterns);
    g_autoptr(GString) text = g_string_new(NULL);

    if (unmatched->len == 0)
        return;
    g_string_printf(text, DIAGNOSTIC_WARNING "no function matches the %s pattern%s", rule->setting,
                    unmatched->len > 1 ? "s" : "");
    for (guint i = 0; i < MIN(unmatched->len, MAX_NAMED_PATTERNS); i++) {
        g_autofree char *shown = g_utf8_make_valid(unmatched->pdata[i], -1);
        if (g_utf8_strlen(shown, -1) > 100)
            g_stpcpy(g_utf8_offset_to_pointer(shown, 97), "...");
        g_string_append_printf(text, "%s '%s'", i > 0 ? "," : "", shown);
    }
    if (unmatched->len > MAX_NAMED_PATTERNS)
        g_string_append_printf(text, " and %u more", unmatched->len - MAX_NAMED_PATTERNS);
    diagnostics_add(diagnostics, text->str, 0);
}

void rules_report(const struct rules *rules, struct diagnostics *diagnostics)
{
    for (guint i = 0; i < rules->list->len; i++)
        report_rule(rule_at(rules, i), diagnostics);
}

#include "manager/filter/rules.h"

#include "manager/util/locked.h"
#include "protocol/annotations.h"
#include "protocol/trigger_list.h"
#include "symbolizer/machine_code.h"

enum { MAX_NAMED_PATTERNS = 5 };

struct rule {
    const char *setting;
    struct patterns *patterns;
    unsigned action;
    const char *partly_matched; /* a folded function, only some of whose names it matched */
};

struct rule_set {
    struct action_policy policy;
    bool mutes;
    unsigned trigger_count;
    uint64_t limits_ns[MAX_TRIGGERS];
    GArray *list;         /* of struct rule */
    GHashTable *resolved; /* from a module to its array of struct function_action */
    GPtrArray *problems;
};

struct rules {
    GMutex lock;
    struct rule_set *set;
};

static struct rule *rule_at(const struct rule_set *set, guint index)
{
    return &g_array_index(set->list, struct rule, index);
}

/* Gives the action to the functions that the patterns match. `setting` is for messages, and must be
 * static. Returns false if the list is NULL or cannot be used. */
static bool add_rule(struct rule_set *set, const char *setting, const char *list, unsigned action)
{
    g_autoptr(GError) error = NULL;
    struct rule rule = {setting, list ? patterns_new(list, &error) : NULL, action, NULL};

    if (error)
        g_ptr_array_add(set->problems,
                        g_strdup_printf(SETTING_PREFIX "%s: %s", setting, error->message));
    if (rule.patterns)
        g_array_append_val(set->list, rule);
    return rule.patterns;
}

static bool is_in_force(const struct rule_set *set)
{
    return set->list->len > 0 || set->policy.depth_limit || set->mutes;
}

static void add_triggers(struct rule_set *set, const char *list)
{
    struct word pattern;

    while (list && set->trigger_count < MAX_TRIGGERS &&
           trigger_list_next(&list, &pattern, &set->limits_ns[set->trigger_count])) {
        g_autofree char *text = g_strndup(pattern.text, pattern.length);
        add_rule(set, "TRIGGER", text, ACTION_TIMED | ++set->trigger_count << ACTION_LIMIT_SHIFT);
    }
}

struct rules *rules_new(const struct settings *settings)
{
    struct rules *rules = g_new0(struct rules, 1);
    struct rule_set *set = rules->set = g_new0(struct rule_set, 1);

    set->list = g_array_new(false, false, sizeof(struct rule));
    set->resolved = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    set->problems = g_ptr_array_new_with_free_func(g_free);
    set->mutes = settings_mute_is_on(settings);
    set->policy.depth_limit = (uint32_t)settings->depth;
    set->policy.only = add_rule(set, "ONLY", settings->only, ACTION_ONLY);
    /* Patching cannot be undone, and whoever controls a session may want the functions back. */
    const bool is_controlled = settings->session || settings->start == START_PAUSED;
    add_rule(set, "EXCLUDE", settings->exclude,
             ACTION_EXCLUDED | (is_controlled ? 0 : ACTION_PERMANENT));
    set->policy.times_only = !is_in_force(set);
    add_triggers(set, settings->trigger);
    return rules;
}

static void rule_set_free(struct rule_set *set)
{
    for (guint i = 0; i < set->list->len; i++)
        patterns_free(rule_at(set, i)->patterns);
    g_array_unref(set->list);
    g_hash_table_unref(set->resolved);
    g_ptr_array_unref(set->problems);
    g_free(set);
}

void rules_free(struct rules *rules)
{
    rule_set_free(rules->set);
    g_free(rules);
}

const GPtrArray *rules_problems(struct rules *rules)
{
    LOCKED(&rules->lock);
    return rules->set->problems;
}

void rules_replace(struct rules *rules, struct rules *newer)
{
    LOCKED(&rules->lock);

    rule_set_free(rules->set);
    rules->set = newer->set;
    g_free(newer);
}

bool rules_are_in_force(struct rules *rules)
{
    LOCKED(&rules->lock);
    return is_in_force(rules->set);
}

bool rules_choose_functions(struct rules *rules)
{
    LOCKED(&rules->lock);
    return rules->set->list->len > 0;
}

struct action_policy rules_policy(struct rules *rules)
{
    LOCKED(&rules->lock);
    return rules->set->policy;
}

struct resolution {
    const struct rule_set *set;
    struct symbol_file *file;
    unsigned of_module; /* what all of its functions get */
    GArray *found;
};

/* Of several limits, the first stands. */
static unsigned combine(unsigned action, unsigned more)
{
    return action & more & ACTION_TIMED ? action : action | more;
}

static bool matches_names(struct rule *rule, const struct listed_function *function)
{
    guint matched = 0;

    for (guint i = 0; i < function->other_names->len; i++)
        matched += patterns_match(rule->patterns, PATTERN_OF_NAME, function->other_names->pdata[i]);
    if (function->is_folded && matched > 0 && matched < function->other_names->len)
        rule->partly_matched = function->name;
    return patterns_match(rule->patterns, PATTERN_OF_NAME, function->name) || matched > 0;
}

/* An import's file and module are its library's, so here only its name counts. */
static void resolve_function(void *context, const struct listed_function *function)
{
    const struct resolution *resolution = context;
    struct function_action found = {function->address,
                                    function->is_import ? 0 : resolution->of_module};

    for (guint i = 0; i < resolution->set->list->len; i++) {
        struct rule *rule = rule_at(resolution->set, i);
        bool matches = matches_names(rule, function);
        if (!function->is_import && patterns_concern(rule->patterns, PATTERN_OF_FILE))
            matches |= patterns_match(rule->patterns, PATTERN_OF_FILE,
                                      symbol_file_function(resolution->file, found.address)->file);
        if (matches)
            found.action = combine(found.action, rule->action);
    }
    if (found.action)
        g_array_append_val(resolution->found, found);
}

/* By its unwinding tables, which also know the functions that have lost their names. */
static void resolve_whole_module(const struct resolution *resolution)
{
    struct machine_code *code = machine_code_open(resolution->file);
    const GArray *parts = code ? machine_code_parts(code) : NULL;

    for (guint i = 0; parts && i < parts->len; i++) {
        const struct function_action found = {g_array_index(parts, struct range, i).start,
                                              resolution->of_module};
        if (!symbol_file_import_at(resolution->file, found.address))
            g_array_append_val(resolution->found, found);
    }
    g_clear_pointer(&code, machine_code_free);
}

/* A module without hooks is read too: it may own the address of a function that another inlined,
 * as libstdc++ does for the members of std::string. */
static void resolve(struct resolution *resolution, struct symbol_registry *symbols,
                    struct module *module)
{
    LOCKED(&symbols->lock);
    bool concerns_functions = false;

    for (guint i = 0; i < resolution->set->list->len; i++) {
        const struct rule *rule = rule_at(resolution->set, i);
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

GArray *rules_resolve(struct rules *rules, struct symbol_registry *symbols, struct module *module)
{
    LOCKED(&rules->lock);
    struct rule_set *set = rules->set;
    struct resolution resolution = {set, module->file,
                                    .found = g_hash_table_lookup(set->resolved, module)};

    if (!resolution.found) {
        resolution.found = g_array_new(false, false, sizeof(struct function_action));
        g_hash_table_insert(set->resolved, module, resolution.found);
        resolve(&resolution, symbols, module);
    }
    return g_array_ref(resolution.found);
}

/* A later action for an address includes an earlier one. */
unsigned rules_action_at(struct rules *rules, struct symbol_registry *symbols,
                         struct module *module, uint64_t address)
{
    g_autoptr(GArray) found = rules_resolve(rules, symbols, module);

    for (guint i = found->len; i-- > 0;)
        if (g_array_index(found, struct function_action, i).address == address)
            return g_array_index(found, struct function_action, i).action;
    return 0;
}

unsigned rules_trigger_for(struct rules *rules, const char *name)
{
    LOCKED(&rules->lock);
    const struct rule_set *set = rules->set;
    unsigned action = 0;

    for (guint i = 0; i < set->list->len; i++) {
        const struct rule *rule = rule_at(set, i);
        if (rule->action & ACTION_TIMED && patterns_match(rule->patterns, PATTERN_OF_NAME, name))
            action = combine(action, rule->action);
    }
    return action >> ACTION_LIMIT_SHIFT;
}

bool rules_trigger_has_matched(struct rules *rules, unsigned number)
{
    LOCKED(&rules->lock);

    for (guint i = 0; i < rules->set->list->len; i++) {
        const struct rule *rule = rule_at(rules->set, i);
        if (rule->action & ACTION_TIMED && rule->action >> ACTION_LIMIT_SHIFT == number) {
            g_autoptr(GPtrArray) unmatched = patterns_unmatched(rule->patterns);
            return unmatched->len == 0;
        }
    }
    return false;
}

uint64_t rules_trigger_limit(struct rules *rules, unsigned number)
{
    LOCKED(&rules->lock);
    return number - 1 < rules->set->trigger_count ? rules->set->limits_ns[number - 1] : UINT64_MAX;
}

static char *shortened(const char *text)
{
    char *shown = g_utf8_make_valid(text, -1);

    if (g_utf8_strlen(shown, -1) > 100)
        g_stpcpy(g_utf8_offset_to_pointer(shown, 97), "...");
    return shown;
}

void report_unmatched_patterns(const char *setting, const struct patterns *patterns,
                               const char *hint, struct diagnostics *diagnostics)
{
    g_autoptr(GPtrArray) unmatched = patterns_unmatched(patterns);
    g_autoptr(GString) text = g_string_new(NULL);

    if (unmatched->len == 0)
        return;
    g_string_printf(text, DIAGNOSTIC_WARNING "no function matches the %s pattern%s", setting,
                    unmatched->len > 1 ? "s" : "");
    for (guint i = 0; i < MIN(unmatched->len, MAX_NAMED_PATTERNS); i++) {
        g_autofree char *shown = shortened(unmatched->pdata[i]);
        g_string_append_printf(text, "%s '%s'", i > 0 ? "," : "", shown);
    }
    if (unmatched->len > MAX_NAMED_PATTERNS)
        g_string_append_printf(text, " and %u more", unmatched->len - MAX_NAMED_PATTERNS);
    diagnostics_add(diagnostics, g_string_append(text, hint)->str, 0);
}

static void report_partial_match(const struct rule *rule, struct diagnostics *diagnostics)
{
    g_autofree char *shown = shortened(rule->partly_matched);
    g_autofree char *text = g_strdup_printf(
        DIAGNOSTIC_WARNING "%s applies to all of '%s', since those functions share one address",
        rule->setting, shown);

    diagnostics_add(diagnostics, text, 0);
}

void rules_report(struct rules *rules, struct diagnostics *diagnostics)
{
    LOCKED(&rules->lock);
    const struct rule_set *set = rules->set;

    for (guint i = 0; i < set->list->len; i++) {
        report_unmatched_patterns(rule_at(set, i)->setting, rule_at(set, i)->patterns, "",
                                  diagnostics);
        if (rule_at(set, i)->partly_matched)
            report_partial_match(rule_at(set, i), diagnostics);
    }
}

#include "cli/common/patterns.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "analysis/slices/slices.h"
#include "cli/term/messages.h"
#include "cli/term/suggest.h"
#include "protocol/pattern_list.h"
#include "support/patterns.h"

/* One value of the option. */
struct option_value {
    char *text;
    struct patterns *patterns;
    GError *error; /* why it is no list; `patterns` is then its text as one glob */
    bool has_matched;
};

struct pattern_option {
    const char *flag;
    bool was_offered[PATTERN_SUBJECTS]; /* a name, a file or a module has been matched against */
    GHashTable *in_modules;             /* the function_key of each function in a matching module */
    unsigned count;
    struct option_value values[];
};

static struct option_value parse_value(const char *text)
{
    struct option_value value = {g_strdup(text)};
    const char *rest = text;
    struct word item;

    /* An empty value is no error, so that scripts can pass a variable that may be empty. */
    if (pattern_list_next(&rest, &item))
        value.patterns = patterns_new(text, &value.error);
    if (!value.patterns)
        value.patterns = patterns_new_verbatim(text);
    return value;
}

struct pattern_option *pattern_option_new(const char *flag, const char *const *values)
{
    const unsigned count = values ? g_strv_length((char **)values) : 0;

    if (count == 0)
        return NULL;
    struct pattern_option *option = g_malloc0(sizeof *option + count * sizeof *option->values);
    option->flag = flag;
    option->in_modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    option->count = count;
    for (unsigned i = 0; i < count; i++)
        option->values[i] = parse_value(values[i]);
    return option;
}

void pattern_option_free(struct pattern_option *option)
{
    if (!option)
        return;
    for (unsigned i = 0; i < option->count; i++) {
        g_free(option->values[i].text);
        patterns_free(option->values[i].patterns);
        g_clear_error(&option->values[i].error);
    }
    g_hash_table_unref(option->in_modules);
    g_free(option);
}

static bool concerns(const struct pattern_option *option, enum pattern_subject subject)
{
    for (unsigned i = 0; i < option->count; i++)
        if (patterns_concern(option->values[i].patterns, subject))
            return true;
    return false;
}

static bool match(struct pattern_option *option, enum pattern_subject subject, const char *text)
{
    bool matches = false;

    option->was_offered[subject] |= text != NULL;
    for (unsigned i = 0; i < option->count; i++)
        if (patterns_match(option->values[i].patterns, subject, text))
            matches = option->values[i].has_matched = true;
    return matches;
}

bool pattern_option_match_name(struct pattern_option *option, const char *name)
{
    return match(option, PATTERN_OF_NAME, profile_name(name));
}

bool pattern_option_match_location(struct pattern_option *option, const struct profile *profile,
                                   const struct profile_symbol *symbol)
{
    const bool in_file = match(option, PATTERN_OF_FILE, symbol->file);

    return match(option, PATTERN_OF_MODULE, profile_module_path(profile, symbol)) || in_file;
}

bool pattern_option_match_symbol(struct pattern_option *option, const struct profile *profile,
                                 const struct profile_symbol *symbol)
{
    /* Both are tried, since pattern_option_check goes by what each pattern has seen. */
    const bool by_name = pattern_option_match_name(option, symbol->name);
    return pattern_option_match_location(option, profile, symbol) || by_name;
}

bool pattern_option_match_id(const struct pattern_option *option, uint64_t id)
{
    char digits[24];

    snprintf(digits, sizeof digits, "%" PRIu64, id);
    for (unsigned i = 0; i < option->count; i++) {
        const struct option_value *value = &option->values[i];
        /* The second test allows leading zeros. */
        if (patterns_have_name(value->patterns, digits) ||
            g_ascii_string_to_unsigned(value->text, 10, id, id, NULL, NULL))
            return true;
    }
    return false;
}

/* The file tells apart the static functions of one name in several modules. */
static char *function_key(const char *name, const char *file)
{
    return g_strconcat(profile_name(name), "\n", file, NULL);
}

bool pattern_option_needs_profile(const struct pattern_option *option)
{
    return concerns(option, PATTERN_OF_MODULE);
}

void pattern_option_learn_modules(struct pattern_option *option, const struct profile *profile)
{
    for (unsigned i = 0; profile && i < profile->functions->len; i++) {
        const struct profile_symbol *symbol = &PROFILE_ROW(profile->functions, function, i)->symbol;
        if (match(option, PATTERN_OF_MODULE, profile_module_path(profile, symbol)))
            g_hash_table_add(option->in_modules, function_key(symbol->name, symbol->file));
    }
}

bool pattern_option_match_slice(struct pattern_option *option, const char *name, const char *source)
{
    uint32_t line;
    g_autofree char *file = slice_source_split(source, &line);
    g_autofree char *key = g_hash_table_size(option->in_modules) ? function_key(name, file) : NULL;
    const bool in_file = match(option, PATTERN_OF_FILE, file);

    return pattern_option_match_name(option, name) || in_file ||
           (key && g_hash_table_contains(option->in_modules, key));
}

static bool lacks(const struct pattern_option *option, enum pattern_subject subject)
{
    return option->was_offered[PATTERN_OF_NAME] && !option->was_offered[subject] &&
           concerns(option, subject);
}

/* A file saved in a legacy encoding would otherwise just fail to match. */
static void warn_of_encoding(const struct pattern_option *option, const struct patterns *patterns)
{
    g_autoptr(GPtrArray) unmatched = patterns_unmatched(patterns);

    for (guint i = 0; i < unmatched->len; i++) {
        if (strstr(unmatched->pdata[i], "\ufffd")) {
            cli_warn("%s: '%s' matches nothing, and is not UTF-8", option->flag,
                     (const char *)unmatched->pdata[i]);
            return;
        }
    }
}

bool pattern_option_check(const struct pattern_option *option)
{
    if (!option)
        return true;
    for (unsigned i = 0; i < option->count; i++) {
        const struct option_value *value = &option->values[i];
        if (value->error && !value->has_matched) {
            cli_fail("%s %s: %s", option->flag, value->text, value->error->message);
            return false;
        }
        warn_of_encoding(option, value->patterns);
    }
    if (lacks(option, PATTERN_OF_FILE))
        cli_warn("%s: file: matches nothing here; only functions built with -g have a source file",
                 option->flag);
    if (lacks(option, PATTERN_OF_MODULE))
        cli_warn(
            "%s: module: matches nothing here; only functions in a stored profile have a module",
            option->flag);
    return true;
}

static const struct profile_symbol *symbol_at(const struct profile *profile, const GArray *table,
                                              unsigned index)
{
    return table == profile->frames ? &PROFILE_ROW(table, frame, index)->symbol
                                    : &PROFILE_ROW(table, function, index)->symbol;
}

bool *pattern_option_match_rows(struct pattern_option *option, const struct profile *profile,
                                const GArray *table, bool *found)
{
    bool *chosen = g_new0(bool, table->len + 1);
    for (unsigned i = 0; i < table->len; i++) {
        chosen[i] = pattern_option_match_symbol(option, profile, symbol_at(profile, table, i));
        *found |= chosen[i];
    }
    return chosen;
}

void suggest_function(const struct profile *profile, const GArray *table, const char *list)
{
    struct cli_suggestion suggestion = {.typed = list};
    for (unsigned i = 0; i < table->len; i++)
        cli_consider(&suggestion, profile_name(symbol_at(profile, table, i)->name));
    if (suggestion.best)
        cli_fail("no function matches '%s'; did you mean %s?", list, suggestion.best);
    else
        cli_fail("no function matches '%s'; `fxtprof report%s --top 0` lists them", list,
                 table == profile->frames ? " --by cpu" : "");
}

bool *choose_functions(const struct profile *profile, const GArray *table, const char *flag,
                       const char *list)
{
    g_autoptr(PatternOption) option = pattern_option_new(flag, (const char *[]){list, NULL});
    bool found = false;
    g_autofree bool *chosen = pattern_option_match_rows(option, profile, table, &found);

    if (!pattern_option_check(option))
        return NULL;
    if (found)
        return g_steal_pointer(&chosen);
    suggest_function(profile, table, list);
    return NULL;
}

#include "support/patterns.h"

#include <fnmatch.h>
#include <string.h>

#include "protocol/pattern_list.h"
#include "support/pattern_file.h"

enum { MAX_GLOBS = 10000 };

static const char *const PREFIXES[PATTERN_SUBJECTS] = {"", "file:", "module:"};

struct pattern {
    GPatternSpec *glob; /* NULL if the pattern has no wildcards */
    bool has_matched;
    int count;
    char text[];
};

struct patterns {
    GPtrArray *all;
    GHashTable *seen;        /* `all` by text, to skip duplicates */
    GPatternSpec *verbatim;  /* the whole list, as one glob for names */
    unsigned verbatim_match; /* the flag for a match of that */
    bool has_counts;
    int highest_count, matched_count;
    struct {
        GHashTable *exact; /* by text, so that a long generated list of names stays fast */
        GPtrArray *globs;
    } of[PATTERN_SUBJECTS];
};

static void pattern_free(void *pointer)
{
    struct pattern *pattern = pointer;

    g_clear_pointer(&pattern->glob, g_pattern_spec_free);
    g_free(pattern);
}

static struct word without_quotes(struct word word)
{
    const bool is_quoted =
        word.length > 2 && strchr("\"'", *word.text) && word.text[word.length - 1] == *word.text;

    return is_quoted ? (struct word){word.text + 1, word.length - 2} : word;
}

/* `file::open` has no prefix: it is a function in a namespace. */
static bool has_prefix(struct word item, const char *prefix)
{
    const size_t length = strlen(prefix);

    return item.length > length && g_ascii_strncasecmp(item.text, prefix, length) == 0 &&
           item.text[length] != ':';
}

/* Removes the count from the item's end, and returns it. */
static int cut_count(struct word *item)
{
    g_autofree char *text = g_strndup(item->text, item->length);
    char *sign = strrchr(text, '@');
    const char *digits = sign ? g_strchug(sign + 1) : "";

    if (sign == text || !*digits || digits[strspn(digits, "0123456789")])
        return NO_PATTERN_COUNT;
    const guint64 count = g_ascii_strtoull(digits, NULL, 10);
    *sign = '\0';
    *item = without_quotes((struct word){item->text, strlen(g_strchomp(text))});
    return (int)MIN(count, G_MAXINT);
}

static void add_pattern(struct patterns *patterns, struct word item)
{
    enum pattern_subject subject = PATTERN_SUBJECTS - 1;

    item = without_quotes(item);
    const int count = patterns->has_counts ? cut_count(&item) : NO_PATTERN_COUNT;
    patterns->highest_count = MAX(patterns->highest_count, count);
    while (subject != PATTERN_OF_NAME && !has_prefix(item, PREFIXES[subject]))
        subject--;
    const size_t prefix = strlen(PREFIXES[subject]);
    g_autofree char *typed = g_utf8_make_valid(item.text + prefix, (gssize)(item.length - prefix));
    const char *body = g_strstrip(typed);
    if (subject != PATTERN_OF_NAME && g_str_has_prefix(body, "./"))
        body += strlen("./");

    struct pattern *pattern = g_malloc0(sizeof *pattern + prefix + strlen(body) + 1);
    g_stpcpy(g_stpcpy(pattern->text, PREFIXES[subject]), body);
    pattern->count = count;
    struct pattern *same = g_hash_table_lookup(patterns->seen, pattern->text);
    if (same) {
        same->count = MAX(same->count, count);
        pattern_free(pattern);
        return;
    }
    g_hash_table_insert(patterns->seen, pattern->text, pattern);
    g_ptr_array_add(patterns->all, pattern);
    if (strpbrk(body, "*?")) {
        pattern->glob = g_pattern_spec_new(body);
        g_ptr_array_add(patterns->of[subject].globs, pattern);
    } else {
        g_hash_table_insert(patterns->of[subject].exact, pattern->text + prefix, pattern);
    }
}

static bool add_file(struct patterns *patterns, struct word name, GError **error)
{
    g_autofree char *path = g_strndup(name.text, name.length);
    g_autofree char *text = pattern_file_read(path, error);
    const char *list = text;

    if (!text)
        return false;
    for (struct word item; pattern_list_next(&list, &item);)
        add_pattern(patterns, item);
    return true;
}

static bool add_list(struct patterns *patterns, const char *list, GError **error)
{
    guint globs = 0;

    for (struct word item; pattern_list_next(&list, &item);) {
        if (*item.text != '@')
            add_pattern(patterns, item);
        else if (!add_file(patterns, (struct word){item.text + 1, item.length - 1}, error))
            return false;
    }
    for (int subject = 0; subject < PATTERN_SUBJECTS; subject++)
        globs += patterns->of[subject].globs->len;
    if (globs > MAX_GLOBS)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "more than %d patterns have wildcards", MAX_GLOBS);
    else if (patterns->all->len == 0)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "the list has no patterns");
    else if (patterns->highest_count > MAX_PATTERN_COUNT)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "a count after @ is above %d",
                    MAX_PATTERN_COUNT);
    else
        return true;
    return false;
}

struct patterns *patterns_new_verbatim(const char *glob)
{
    struct patterns *patterns = g_new0(struct patterns, 1);
    g_autofree char *valid = g_utf8_make_valid(glob, -1);

    patterns->matched_count = NO_PATTERN_COUNT;
    patterns->verbatim = g_pattern_spec_new(valid);
    patterns->verbatim_match = strpbrk(valid, "*?") ? PATTERN_MATCH_WILDCARD : PATTERN_MATCH_EXACT;
    patterns->all = g_ptr_array_new_with_free_func(pattern_free);
    patterns->seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int subject = 0; subject < PATTERN_SUBJECTS; subject++) {
        patterns->of[subject].exact = g_hash_table_new(g_str_hash, g_str_equal);
        patterns->of[subject].globs = g_ptr_array_new();
    }
    return patterns;
}

static struct patterns *parse_list(const char *list, bool has_counts, GError **error)
{
    struct patterns *patterns = patterns_new_verbatim(list);

    patterns->has_counts = has_counts;
    if (!add_list(patterns, list, error))
        g_clear_pointer(&patterns, patterns_free);
    return patterns;
}

struct patterns *patterns_new(const char *list, GError **error)
{
    return parse_list(list, false, error);
}

struct patterns *patterns_new_counted(const char *list, GError **error)
{
    return parse_list(list, true, error);
}

int patterns_take_count(struct patterns *patterns)
{
    const int count = patterns->matched_count;

    patterns->matched_count = NO_PATTERN_COUNT;
    return count;
}

void patterns_free(struct patterns *patterns)
{
    for (int subject = 0; subject < PATTERN_SUBJECTS; subject++) {
        g_hash_table_unref(patterns->of[subject].exact);
        g_ptr_array_unref(patterns->of[subject].globs);
    }
    g_pattern_spec_free(patterns->verbatim);
    g_hash_table_unref(patterns->seen);
    g_ptr_array_unref(patterns->all);
    g_free(patterns);
}

bool patterns_concern(const struct patterns *patterns, enum pattern_subject subject)
{
    return g_hash_table_size(patterns->of[subject].exact) + patterns->of[subject].globs->len > 0;
}

bool patterns_have_name(const struct patterns *patterns, const char *name)
{
    return g_hash_table_contains(patterns->of[PATTERN_OF_NAME].exact, name);
}

/* `file:*test*` is about files, although as a glob it would match `file::run_test`. */
static bool match_verbatim(const struct patterns *patterns, const char *name)
{
    for (enum pattern_subject subject = PATTERN_OF_FILE; subject < PATTERN_SUBJECTS; subject++)
        if (g_str_has_prefix(name, PREFIXES[subject]) && name[strlen(PREFIXES[subject])] == ':' &&
            patterns_concern(patterns, subject))
            return false;
    return g_pattern_spec_match_string(patterns->verbatim, name);
}

/* It goes on after the first match, so that patterns_unmatched does not list a pattern that would
 * have matched too. */
static void note_match(struct patterns *patterns, struct pattern *pattern)
{
    pattern->has_matched = true;
    patterns->matched_count = MAX(patterns->matched_count, pattern->count);
}

static unsigned match_whole(struct patterns *patterns, enum pattern_subject subject,
                            const char *text)
{
    const GPtrArray *globs = patterns->of[subject].globs;
    struct pattern *exact = g_hash_table_lookup(patterns->of[subject].exact, text);
    const size_t length = strlen(text);
    unsigned matches = exact ? PATTERN_MATCH_EXACT : 0;

    if (exact)
        note_match(patterns, exact);
    for (guint i = 0; i < globs->len; i++) {
        struct pattern *pattern = globs->pdata[i];
        if (!(matches && pattern->has_matched && pattern->count <= patterns->matched_count) &&
            g_pattern_spec_match(pattern->glob, length, text, NULL)) {
            note_match(patterns, pattern);
            matches |= PATTERN_MATCH_WILDCARD;
        }
    }
    if (!matches && subject == PATTERN_OF_NAME && match_verbatim(patterns, text))
        return patterns->verbatim_match;
    return matches;
}

bool name_is_of_function(const char *name, const char *function)
{
    const size_t length = strlen(function);

    return strncmp(name, function, length) == 0 &&
           (!name[length] || strcmp(name + length, FUNCTION_PART) == 0);
}

bool name_cut_parameters(char *name)
{
    char *at = strrchr(name, ')');

    for (int open = 0; at && at > name; at--) {
        open += (*at == ')') - (*at == '(');
        if (open == 0) {
            *at = '\0';
            return true;
        }
    }
    return false;
}

char *name_with_values(const char *function, const char *values)
{
    g_autofree char *name = g_strdup(function);

    if (!values || strstr(name, NAME_SEPARATOR) || !name_cut_parameters(name))
        return g_strconcat(function, values, NULL);
    return g_strconcat(name, g_str_has_suffix(function, FUNCTION_PART) ? FUNCTION_PART : "", values,
                       NULL);
}

/* Removes everything in angle brackets, but keeps the signs of `operator<` and `operator<<`.
 * Returns false if the name has no `<`. */
static bool cut_template_arguments(char *name)
{
    char *kept = name;
    int open = 0;

    if (!strchr(name, '<'))
        return false;
    for (const char *at = name; *at; at++) {
        if (open == 0 && g_str_has_prefix(at, "operator<")) {
            while (*at != '<' || at[1] == '<')
                *kept++ = *at++;
            *kept++ = *at;
        } else if (*at == '<' || (*at == '>' && open > 0)) {
            open += *at == '<' ? 1 : -1;
        } else if (open == 0) {
            *kept++ = *at;
        }
    }
    *kept = '\0';
    g_strchomp(name);
    return true;
}

/* Returns what follows the last slash, or NULL. A slash among template arguments does not count:
 * `run<(lambda at src/main.cpp:3:9)>` is no path, and `main*` must not match it. */
static const char *last_path_part(const char *name)
{
    const char *slash = strrchr(name, '/');

    if (!slash || (memchr(name, '<', (size_t)(slash - name)) && strchr(slash, '>')))
        return NULL;
    return slash + 1;
}

static bool cut_mark(char *name)
{
    const bool has_mark = g_str_has_suffix(name, COROUTINE_RESUME) ||
                          g_str_has_suffix(name, COROUTINE_DESTROY) ||
                          g_str_has_suffix(name, FUNCTION_PART);

    if (has_mark)
        *strrchr(name, ' ') = '\0';
    return has_mark;
}

static unsigned match_name(struct patterns *patterns, const char *name)
{
    g_autofree char *shorter = g_strdup(name);
    const char *last_part = last_path_part(name);
    unsigned matches = match_whole(patterns, PATTERN_OF_NAME, name);

    if (last_part)
        matches |= match_whole(patterns, PATTERN_OF_NAME, last_part);
    while (cut_mark(shorter))
        matches |= match_whole(patterns, PATTERN_OF_NAME, shorter);
    if (name_cut_parameters(shorter))
        matches |= match_whole(patterns, PATTERN_OF_NAME, shorter);
    if (cut_template_arguments(shorter))
        matches |= match_whole(patterns, PATTERN_OF_NAME, shorter);
    return matches;
}

static unsigned match_joined_names(struct patterns *patterns, const char *joined)
{
    g_auto(GStrv) names = g_strsplit(joined, NAME_SEPARATOR, -1);
    unsigned matches = match_whole(patterns, PATTERN_OF_NAME, joined);

    for (char **name = names; *name; name++)
        matches |= match_name(patterns, *name);
    return matches;
}

static unsigned match_text(struct patterns *patterns, enum pattern_subject subject,
                           const char *text)
{
    g_autofree char *repaired = NULL;

    if (!text || (subject != PATTERN_OF_NAME && !patterns_concern(patterns, subject)))
        return 0;
    /* GLib's matching needs valid UTF-8, and a name may hold any bytes. */
    if (!g_utf8_validate(text, -1, NULL))
        text = repaired = g_utf8_make_valid(text, -1);
    if (subject == PATTERN_OF_NAME)
        return strstr(text, NAME_SEPARATOR) ? match_joined_names(patterns, text)
                                            : match_name(patterns, text);
    unsigned matches = match_whole(patterns, subject, text);
    while ((text = strchr(text, '/')))
        matches |= match_whole(patterns, subject, ++text);
    return matches;
}

bool patterns_match(struct patterns *patterns, enum pattern_subject subject, const char *text)
{
    return match_text(patterns, subject, text) != 0;
}

unsigned patterns_match_name(struct patterns *patterns, const char *name)
{
    return match_text(patterns, PATTERN_OF_NAME, name);
}

GPtrArray *patterns_unmatched(const struct patterns *patterns)
{
    GPtrArray *texts = g_ptr_array_new();

    for (guint i = 0; i < patterns->all->len; i++) {
        struct pattern *pattern = patterns->all->pdata[i];
        if (!pattern->has_matched)
            g_ptr_array_add(texts, pattern->text);
    }
    return texts;
}

bool text_matches_any(const char *const *globs, const char *text)
{
    for (; text && *globs; globs++)
        if (fnmatch(*globs, text, 0) == 0)
            return true;
    return false;
}

bool text_starts_with_any(const char *const *prefixes, const char *text)
{
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(text, *prefixes))
            return true;
    return false;
}

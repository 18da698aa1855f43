#include "support/patterns.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "protocol/pattern_list.h"

enum { MAX_FILE_MIB = 64, MAX_GLOBS = 10000 };

static const char *const PREFIXES[PATTERN_SUBJECTS] = {"", "file:", "module:"};

struct pattern {
    GPatternSpec *glob; /* NULL for one without wildcards */
    bool has_matched;
    char text[];
};

struct patterns {
    GPtrArray *all;
    GHashTable *seen; /* their texts */
    struct {
        GHashTable *exact; /* so that a generated list of names may be as long as it likes */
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

/* `file::open` has none: it is a function in a namespace. */
static bool has_prefix(struct word item, const char *prefix)
{
    const size_t length = strlen(prefix);

    return item.length > length && g_ascii_strncasecmp(item.text, prefix, length) == 0 &&
           item.text[length] != ':';
}

static void add_pattern(struct patterns *patterns, struct word item)
{
    enum pattern_subject subject = PATTERN_SUBJECTS - 1;

    item = without_quotes(item);
    while (subject != PATTERN_OF_NAME && !has_prefix(item, PREFIXES[subject]))
        subject--;
    const size_t prefix = strlen(PREFIXES[subject]);
    g_autofree char *typed = g_strndup(item.text + prefix, item.length - prefix);
    const char *body = g_strstrip(typed);
    if (subject != PATTERN_OF_NAME && g_str_has_prefix(body, "./"))
        body += strlen("./");

    struct pattern *pattern = g_malloc0(sizeof *pattern + item.length + 1);
    g_stpcpy(g_stpcpy(pattern->text, PREFIXES[subject]), body);
    if (g_hash_table_contains(patterns->seen, pattern->text)) {
        pattern_free(pattern);
        return;
    }
    g_hash_table_add(patterns->seen, pattern->text);
    g_ptr_array_add(patterns->all, pattern);
    if (strpbrk(body, "*?")) {
        pattern->glob = g_pattern_spec_new(body);
        g_ptr_array_add(patterns->of[subject].globs, pattern);
    } else {
        g_hash_table_insert(patterns->of[subject].exact, pattern->text + prefix, pattern);
    }
}

static bool refuse(GError **error, const char *path, const char *cause)
{
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot read %s: %s", path, cause);
    return false;
}

/* Not g_file_get_contents, which would read an endless device to the end of memory. */
static bool read_bytes(const char *path, GString *bytes, GError **error)
{
    FILE *file = fopen(path, "re");
    char block[1 << 16];
    size_t size = sizeof block;

    if (!file)
        return refuse(error, path, g_strerror(errno));
    while (size == sizeof block && bytes->len <= MAX_FILE_MIB << 20)
        g_string_append_len(bytes, block, (gssize)(size = fread(block, 1, sizeof block, file)));
    const int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (bytes->len > MAX_FILE_MIB << 20)
        return refuse(error, path, "it is larger than 64 MiB");
    return !failure || refuse(error, path, g_strerror(failure));
}

static char *read_text(const char *path, GError **error)
{
    static const char UTF8_MARK[] = "\xef\xbb\xbf";
    g_autoptr(GString) bytes = g_string_new(NULL);
    char *text = NULL;

    if (!read_bytes(path, bytes, error))
        return NULL;
    if (g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff"))
        text = g_convert(bytes->str, (gssize)bytes->len, "UTF-8", "UTF-16", NULL, NULL, NULL);
    else if (strlen(bytes->str) == bytes->len)
        text = g_utf8_make_valid(
            bytes->str + (g_str_has_prefix(bytes->str, UTF8_MARK) ? strlen(UTF8_MARK) : 0), -1);
    if (!text)
        refuse(error, path, "it is not text in UTF-8 or UTF-16");
    return text;
}

/* A `#` within a word starts none: `{lambda()#1}`. */
static void blank_comments(char *text)
{
    for (char *at = text; (at = strchr(at, '#'));) {
        const bool is_comment = at == text || g_ascii_isspace(at[-1]);
        const size_t length = is_comment ? strcspn(at, "\r\n") : 1;
        if (is_comment)
            memset(at, ' ', length);
        at += length;
    }
}

static bool add_file(struct patterns *patterns, struct word name, GError **error)
{
    g_autofree char *path = g_strndup(name.text, name.length);
    g_autofree char *text = read_text(path, error);
    const char *list = text;

    if (!text)
        return false;
    blank_comments(text);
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
    return globs <= MAX_GLOBS && patterns->all->len > 0;
}

struct patterns *patterns_new(const char *list, GError **error)
{
    struct patterns *patterns = g_new(struct patterns, 1);

    patterns->all = g_ptr_array_new_with_free_func(pattern_free);
    patterns->seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int subject = 0; subject < PATTERN_SUBJECTS; subject++) {
        patterns->of[subject].exact = g_hash_table_new(g_str_hash, g_str_equal);
        patterns->of[subject].globs = g_ptr_array_new();
    }
    if (!add_list(patterns, list, error))
        g_clear_pointer(&patterns, patterns_free);
    return patterns;
}

void patterns_free(struct patterns *patterns)
{
    for (int subject = 0; subject < PATTERN_SUBJECTS; subject++) {
        g_hash_table_unref(patterns->of[subject].exact);
        g_ptr_array_unref(patterns->of[subject].globs);
    }
    g_hash_table_unref(patterns->seen);
    g_ptr_array_unref(patterns->all);
    g_free(patterns);
}

bool patterns_concern(const struct patterns *patterns, enum pattern_subject subject)
{
    return g_hash_table_size(patterns->of[subject].exact) + patterns->of[subject].globs->len > 0;
}

/* Every pattern is tried, so that none is later said to match nothing. */
static bool match_whole(struct patterns *patterns, enum pattern_subject subject, const char *text)
{
    const GPtrArray *globs = patterns->of[subject].globs;
    struct pattern *exact = g_hash_table_lookup(patterns->of[subject].exact, text);
    const size_t length = strlen(text);
    bool matches = exact;

    if (exact)
        exact->has_matched = true;
    for (guint i = 0; i < globs->len; i++) {
        struct pattern *pattern = globs->pdata[i];
        if (!(matches && pattern->has_matched) &&
            g_pattern_spec_match(pattern->glob, length, text, NULL))
            matches = pattern->has_matched = true;
    }
    return matches;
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

static bool match_name(struct patterns *patterns, const char *name)
{
    g_autofree char *shorter = g_strdup(name);
    bool matches = match_whole(patterns, PATTERN_OF_NAME, name);

    if (name_cut_parameters(shorter))
        matches |= match_whole(patterns, PATTERN_OF_NAME, shorter);
    if (cut_template_arguments(shorter))
        matches |= match_whole(patterns, PATTERN_OF_NAME, shorter);
    return matches;
}

bool patterns_match(struct patterns *patterns, enum pattern_subject subject, const char *text)
{
    if (!text || !patterns_concern(patterns, subject))
        return false;
    if (subject == PATTERN_OF_NAME)
        return match_name(patterns, text);
    bool matches = match_whole(patterns, subject, text);
    while ((text = strchr(text, '/')))
        matches |= match_whole(patterns, subject, ++text);
    return matches;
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

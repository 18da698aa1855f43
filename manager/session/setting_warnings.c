#include "manager/session/setting_warnings.h"

#include "protocol/categories.h"
#include "protocol/trigger_list.h"

enum { MAX_NAMED_CATEGORIES = 5, MAX_SHOWN_BYTES = 100 };

static void append_quoted(GString *text, struct word word)
{
    g_autofree char *shown =
        g_utf8_make_valid(word.text, (gssize)MIN(word.length, MAX_SHOWN_BYTES));

    g_string_append_printf(text, "'%s'", shown);
}

static bool names_a_category(struct word item, GHashTable *known)
{
    GHashTableIter all;
    void *name;

    for (enum category category = 0; category < BUILT_IN_CATEGORIES; category++)
        if (category_item_matches(item, CATEGORY_NAMES[category]))
            return true;
    for (g_hash_table_iter_init(&all, known); g_hash_table_iter_next(&all, &name, NULL);)
        if (category_item_matches(item, name))
            return true;
    /* A full table may lack it. */
    return g_hash_table_size(known) >= MAX_CATEGORIES;
}

static void check_categories(GPtrArray *warnings, const char *list, GHashTable *known)
{
    GString *text = g_string_new(DIAGNOSTIC_WARNING "no category matches ");
    unsigned count = 0;

    for (struct word item; list && word_next(&list, &item);) {
        if (names_a_category(item, known) || count++ >= MAX_NAMED_CATEGORIES)
            continue;
        g_string_append(text, count > 1 ? ", " : "");
        append_quoted(text, item);
    }
    if (count > MAX_NAMED_CATEGORIES)
        g_string_append_printf(text, " and %u more", count - MAX_NAMED_CATEGORIES);
    g_string_append(text, "; there are ");
    for (enum category category = 0; category < BUILT_IN_CATEGORIES; category++)
        g_string_append_printf(text, "%s, ", CATEGORY_NAMES[category]);
    g_string_append_printf(text, "and %u that the program has used", g_hash_table_size(known));
    if (count > 0)
        g_ptr_array_add(warnings, g_strdup(text->str));
    g_string_free(text, true);
}

static void append_causes(GString *text, const struct session *session, unsigned trigger)
{
    const struct settings *settings = &session->settings;

    if (!session->controller.has_started) {
        g_string_append(text, "the session was never started");
        return;
    }
    g_string_append_printf(text,
                           "nothing that it matches was timed. That takes a call that ends, in "
                           "code that is patched%s or "
                           "built with -finstrument-functions, or an annotated duration",
                           settings->patch ? "" : " (-P auto)");
    if (!category_list_allows(settings->categories, CATEGORY_NAMES[CATEGORY_FUNCTION]))
        g_string_append(text, "; CATEGORIES leaves out function");
    else if (!word_is(word_of(settings->categories), "all"))
        g_string_append(text, "; CATEGORIES may leave it out");
    if (settings->only || settings->exclude)
        g_string_append(text, "; ONLY or EXCLUDE may hide it");
    if (trigger > 1)
        g_string_append(text, "; an earlier trigger may match it first");
}

/* A process reports the first span that it times for each trigger, however short. So one that was
 * never reported could not have fired, whatever the reason. */
static void check_triggers(GPtrArray *warnings, const struct session *session)
{
    struct rules *rules = recording_filters(session->recording)->rules;
    const char *list = session->settings.trigger;
    struct word pattern;
    uint64_t limit_ns;

    if (list && session->settings.max_snapshots == 0)
        g_ptr_array_add(warnings, g_strdup(DIAGNOSTIC_WARNING
                                           "no TRIGGER can take a snapshot: MAX_SNAPSHOTS is 0"));
    for (unsigned trigger = 1; list && trigger_list_next(&list, &pattern, &limit_ns); trigger++) {
        /* The rules warn of a pattern that matches nothing. */
        if (session->controller.timed_triggers >> trigger & 1 ||
            !rules_trigger_has_matched(rules, trigger))
            continue;
        GString *text = g_string_new(DIAGNOSTIC_WARNING "the TRIGGER ");
        append_quoted(text, pattern);
        g_string_append(text, " could not fire: ");
        append_causes(text, session, trigger);
        g_ptr_array_add(warnings, g_string_free(text, false));
    }
}

char **setting_warnings(const struct session *session)
{
    const struct controller *controller = &session->controller;
    GPtrArray *warnings = g_ptr_array_new();

    check_categories(warnings, session->settings.categories, controller->known_categories);
    check_categories(warnings, session->providers->more_categories, controller->known_categories);
    for (guint i = 0; session->specs && i < session->specs->len; i++)
        check_categories(warnings,
                         g_array_index(session->specs, struct provider_spec, i).categories,
                         controller->known_categories);
    check_triggers(warnings, session);
    g_ptr_array_add(warnings, NULL);
    return (char **)g_ptr_array_free(warnings, false);
}

#include "cli/common/patterns.h"

#include <string.h>

#include "cli/term/messages.h"
#include "cli/term/suggest.h"
#include "support/patterns.h"

bool name_matches(const char *name, const char *pattern)
{
    /* GLib's matching needs valid UTF-8. */
    g_autofree char *whole = g_utf8_make_valid(profile_name(name), -1);
    g_autofree char *valid_pattern = g_utf8_make_valid(pattern, -1);
    g_autofree char *bare = g_strdup(whole);
    const char *slash = strrchr(whole, '/');
    return g_pattern_match_simple(valid_pattern, whole) ||
           (name_cut_parameters(bare) && g_pattern_match_simple(valid_pattern, bare)) ||
           (slash && g_pattern_match_simple(valid_pattern, slash + 1));
}

static bool matches_any(const char *name, char **patterns)
{
    for (; patterns && *patterns; patterns++)
        if (name_matches(name, *patterns))
            return true;
    return false;
}

bool name_filter_keeps(const struct name_filter *filter, const char *name)
{
    return (!filter->match || matches_any(name, filter->match)) &&
           !matches_any(name, filter->exclude);
}

void name_filter_clear(struct name_filter *filter)
{
    g_clear_pointer(&filter->match, g_strfreev);
    g_clear_pointer(&filter->exclude, g_strfreev);
}

bool *choose_functions(const struct profile *profile, const char *pattern)
{
    bool *chosen = g_new(bool, profile->functions->len);
    bool found = false;
    for (unsigned i = 0; i < profile->functions->len; i++) {
        chosen[i] =
            name_matches(PROFILE_ROW(profile->functions, function, i)->symbol.name, pattern);
        found |= chosen[i];
    }
    if (found)
        return chosen;
    g_free(chosen);

    struct cli_suggestion suggestion = {.typed = pattern};
    for (unsigned i = 0; i < profile->functions->len; i++)
        cli_consider(&suggestion,
                     profile_name(PROFILE_ROW(profile->functions, function, i)->symbol.name));
    if (suggestion.best)
        cli_fail("no function matches '%s'; did you mean %s?", pattern, suggestion.best);
    else
        cli_fail("no function matches '%s'; `fxtprof report --top 0` lists them", pattern);
    return NULL;
}

#include "cli/report/row_filter.h"

enum { MATCHED = 1, EXCLUDED = 2 };

void row_filter_parse(struct row_filter *filter)
{
    filter->match = pattern_option_new("--match", (const char *const *)filter->match_values);
    filter->exclude = pattern_option_new("--exclude", (const char *const *)filter->exclude_values);
}

void row_filter_clear(struct row_filter *filter)
{
    g_strfreev(filter->match_values);
    g_strfreev(filter->exclude_values);
    pattern_option_free(filter->match);
    pattern_option_free(filter->exclude);
}

unsigned row_filter_test_name(const struct row_filter *filter, const char *name)
{
    unsigned flags = 0;

    if (filter->match && pattern_option_match_name(filter->match, name))
        flags |= MATCHED;
    if (filter->exclude && pattern_option_match_name(filter->exclude, name))
        flags |= EXCLUDED;
    return flags;
}

unsigned row_filter_test_location(const struct row_filter *filter, const struct profile *profile,
                                  const struct profile_symbol *symbol)
{
    unsigned flags = 0;

    if (filter->match && pattern_option_match_location(filter->match, profile, symbol))
        flags |= MATCHED;
    if (filter->exclude && pattern_option_match_location(filter->exclude, profile, symbol))
        flags |= EXCLUDED;
    return flags;
}

bool row_filter_keeps(const struct row_filter *filter, unsigned flags)
{
    return (!filter->match || flags & MATCHED) && !(flags & EXCLUDED);
}

bool row_filter_check(const struct row_filter *filter)
{
    return pattern_option_check(filter->match) && pattern_option_check(filter->exclude);
}

/* The options --match and --exclude, which choose the rows of a report or a comparison. */
#ifndef CLI_REPORT_ROW_FILTER_H
#define CLI_REPORT_ROW_FILTER_H

#include "cli/common/patterns.h"

/* Starts zeroed. ROW_FILTER_OPTIONS fills in the values, and row_filter_parse the rest. */
struct row_filter {
    char **match_values, **exclude_values;
    struct pattern_option *match, *exclude; /* NULL where the option was not given */
};

#define ROW_FILTER_OPTIONS(filter)                                                                 \
    {"match",                                                                                      \
     'm',                                                                                          \
     0,                                                                                            \
     G_OPTION_ARG_STRING_ARRAY,                                                                    \
     &(filter).match_values,                                                                       \
     "Keep only the rows that match, such as 'parse*'; may be repeated",                           \
     "PATTERNS"},                                                                                  \
    {                                                                                              \
        "exclude", 'x', 0, G_OPTION_ARG_STRING_ARRAY, &(filter).exclude_values,                    \
            "Leave out the rows that match; may be repeated", "PATTERNS"                           \
    }

void row_filter_parse(struct row_filter *filter);
void row_filter_clear(struct row_filter *filter);

/* These return a flag for each option that matches. A row is judged by the union of the flags for
 * its name and for the location of each function in it. */
unsigned row_filter_test_name(const struct row_filter *filter, const char *name);
unsigned row_filter_test_location(const struct row_filter *filter, const struct profile *profile,
                                  const struct profile_symbol *symbol);
bool row_filter_keeps(const struct row_filter *filter, unsigned flags);

/* Applies pattern_option_check to both options. */
bool row_filter_check(const struct row_filter *filter);

#endif

/* Choosing names by shell patterns, in which * and ? are special. A C++ function also matches
 * without its parameters, and a path by its last part. */
#ifndef CLI_COMMON_PATTERNS_H
#define CLI_COMMON_PATTERNS_H

#include <glib.h>
#include <stdbool.h>

#include "analysis/profile/profile.h"

struct name_filter {
    char **match, **exclude; /* NULL where the option was not given */
};

#define NAME_FILTER_OPTIONS(filter)                                                                \
    {"match",                                                                                      \
     'm',                                                                                          \
     0,                                                                                            \
     G_OPTION_ARG_STRING_ARRAY,                                                                    \
     &(filter).match,                                                                              \
     "Keep only the names that match, such as 'parse*'; may be repeated",                          \
     "PATTERN"},                                                                                   \
    {                                                                                              \
        "exclude", 'x', 0, G_OPTION_ARG_STRING_ARRAY, &(filter).exclude,                           \
            "Leave out the names that match; may be repeated", "PATTERN"                           \
    }

bool name_matches(const char *name, const char *pattern);
bool name_filter_keeps(const struct name_filter *filter, const char *name);
void name_filter_clear(struct name_filter *filter);

/* A flag for each of the profile's functions, for g_free. If none matches, says so with a
 * suggestion and returns NULL. */
bool *choose_functions(const struct profile *profile, const char *pattern);

#endif

/* Which functions of a profile to leave uninstrumented, and how to say so to gcc. */
#ifndef CLI_FLAGS_EXCLUSIONS_H
#define CLI_FLAGS_EXCLUSIONS_H

#include "analysis/profile/profile.h"

struct hot_limits {
    uint64_t min_calls, max_mean_ns;
};

/* Returns the functions that were muted or are hot and tiny, most called first, except those
 * defined in `system_folders`. The caller frees the array, whose elements point into the
 * profile. */
GPtrArray *hot_functions(const struct profile *profile, struct hot_limits limits,
                         const GPtrArray *system_folders);

/* Returns the value for -finstrument-functions-exclude-function-list, which may be empty. The
 * caller frees it. gcc excludes every function whose name contains an entry, so a hot function is
 * not listed if its entry would also match one that is not hot. It is added to `unlisted`
 * instead. */
char *exclusion_list(const struct profile *profile, const GPtrArray *hot,
                     const GPtrArray *system_folders, GPtrArray *unlisted);

struct coroutine_list {
    char *entries; /* for the same option; the caller frees it */
    unsigned coroutines;
    unsigned others; /* functions whose names contain an entry, which gcc leaves out too */
};

/* Lists the coroutines in the symbols of the programs or libraries at `paths`. Returns false, with
 * `error` set, if one cannot be read or the list would be too long. */
bool list_coroutines(char **paths, struct coroutine_list *list, GError **error);

/* Returns the longest suffix of `text` that has no character special to a shell, to make or to
 * gcc's lists. */
const char *plain_tail(const char *text);

#endif

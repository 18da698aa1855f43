/* Which functions of a profile to leave uninstrumented, and how to say so to gcc. */
#ifndef CLI_FLAGS_EXCLUSIONS_H
#define CLI_FLAGS_EXCLUSIONS_H

#include "analysis/profile/profile.h"

struct hot_limits {
    uint64_t min_calls, max_mean_ns;
};

/* The functions that were muted or are hot and tiny, most called first, but for those defined in
 * `system_folders`. The elements point into the profile. */
GPtrArray *hot_functions(const struct profile *profile, struct hot_limits limits,
                         const GPtrArray *system_folders);

/* The value for -finstrument-functions-exclude-function-list; may be empty. gcc leaves out every
 * function whose name contains an entry, so a function is not listed if that would take one along
 * that is not hot. Those that are left out this way are added to `unlisted`. */
char *exclusion_list(const struct profile *profile, const GPtrArray *hot,
                     const GPtrArray *system_folders, GPtrArray *unlisted);

/* The longest end of `text` that no shell, make or list of gcc's would take apart. */
const char *plain_tail(const char *text);

#endif

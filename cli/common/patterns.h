/* The options of a command that take patterns. This applies the language of support/patterns.h to
 * the names, symbols and slices of a trace, and says when a pattern cannot be used on it. */
#ifndef CLI_COMMON_PATTERNS_H
#define CLI_COMMON_PATTERNS_H

#include <glib.h>
#include <stdbool.h>

#include "analysis/profile/profile.h"

/* A paragraph for the help of each command that takes patterns. */
#define PATTERNS_HELP                                                                              \
    "PATTERNS is a list such as 'parse_*,Cache::find,file:json.c,module:libz*,@hot.txt',\n"        \
    "as for FXTPROF_EXCLUDE: globs for whole names, source files or modules, or a file of them.\n"

/* All the patterns that were given to one option. */
struct pattern_option;

/* `values` ends with NULL, and has a list for each time that the option was given. If there is
 * none, the result is NULL. `flag` names the option in messages, and must outlive the result. */
struct pattern_option *pattern_option_new(const char *flag, const char *const *values);

/* `option` may be NULL. */
void pattern_option_free(struct pattern_option *option);

typedef struct pattern_option PatternOption;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PatternOption, pattern_option_free)

/* A NULL `name` is matched as it is shown: "(unknown)". */
bool pattern_option_match_name(struct pattern_option *option, const char *name);

/* Matches the symbol's source file and module, but not its name. */
bool pattern_option_match_location(struct pattern_option *option, const struct profile *profile,
                                   const struct profile_symbol *symbol);

/* Matches its name or its location. */
bool pattern_option_match_symbol(struct pattern_option *option, const struct profile *profile,
                                 const struct profile_symbol *symbol);

/* Returns whether one of the patterns is this number. */
bool pattern_option_match_id(const struct pattern_option *option, uint64_t id);

/* A slice does not name its module, so `module:` needs the trace's profile. If the first function
 * returns true, call the second before matching slices. `profile` may be NULL, and is not kept. */
bool pattern_option_needs_profile(const struct pattern_option *option);
void pattern_option_learn_modules(struct pattern_option *option, const struct profile *profile);

/* `source` is the slice's "file:line", or NULL. */
bool pattern_option_match_slice(struct pattern_option *option, const char *name,
                                const char *source);

/* Call it once, after matching. It warns of patterns that had nothing to be matched against. If a
 * list could not be read, it prints why and returns false. That is not an error any earlier because
 * a value such as "@main" may turn out to be a name in the trace. `option` may be NULL. */
bool pattern_option_check(const struct pattern_option *option);

/* Returns a flag for each row of `table`, which is the profile's functions or its frames. The
 * caller frees it. `*found` is set if any matches. */
bool *pattern_option_match_rows(struct pattern_option *option, const struct profile *profile,
                                const GArray *table, bool *found);

/* Prints that no row of such a table matches `list`, with a suggestion. */
void suggest_function(const struct profile *profile, const GArray *table, const char *list);

/* Matches the rows against one list. If none matches, it says so and returns NULL. */
bool *choose_functions(const struct profile *profile, const GArray *table, const char *flag,
                       const char *list);

#endif

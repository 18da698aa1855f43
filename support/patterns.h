/* Globs that choose functions: by name, or with `file:` or `module:` by where they are. */
#ifndef SUPPORT_PATTERNS_H
#define SUPPORT_PATTERNS_H

#include <glib.h>
#include <stdbool.h>

enum pattern_subject { PATTERN_OF_NAME, PATTERN_OF_FILE, PATTERN_OF_MODULE, PATTERN_SUBJECTS };

struct patterns;

/* From a list (see protocol/pattern_list.h), reading each @FILE in it. NULL if one cannot be used.
 */
struct patterns *patterns_new(const char *list, GError **error);
void patterns_free(struct patterns *patterns);

bool patterns_concern(const struct patterns *patterns, enum pattern_subject subject);

/* A name matches with or without its parameters and template arguments; a path, from any folder on.
 * `text` may be NULL. */
bool patterns_match(struct patterns *patterns, enum pattern_subject subject, const char *text);

/* A new array of the text of those that have never matched, in the order given. */
GPtrArray *patterns_unmatched(const struct patterns *patterns);

/* Ends a readable name before its last pair of round brackets: "ns::f(int) const" becomes "ns::f".
 * False if it has none. */
bool name_cut_parameters(char *name);

#endif

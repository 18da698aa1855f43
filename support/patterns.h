/* The pattern language of docs/reference.md, for recording and for every command. A pattern is a
 * glob for a name or, after `file:` or `module:`, for a path.
 *
 * Matching notes which patterns have matched, so only one thread at a time may use a set. */
#ifndef SUPPORT_PATTERNS_H
#define SUPPORT_PATTERNS_H

#include <glib.h>
#include <stdbool.h>

/* Between the names of functions that share one address. */
#define NAME_SEPARATOR " | "

/* After the name of a coroutine, for the parts that the compiler splits off it. */
#define COROUTINE_RESUME " [resume]"
#define COROUTINE_DESTROY " [destroy]"

/* After the name of a function, for the part that gcc has split off it as "f.part.0". */
#define FUNCTION_PART " [part]"

/* Whether `name` is that of the function, or of its FUNCTION_PART. */
bool name_is_of_function(const char *name, const char *function);

/* For a fixed list of fnmatch's globs, which ends with NULL. A NULL `text` matches none. */
bool text_matches_any(const char *const *globs, const char *text);

/* For a fixed list of prefixes, which ends with NULL. */
bool text_starts_with_any(const char *const *prefixes, const char *text);

enum pattern_subject { PATTERN_OF_NAME, PATTERN_OF_FILE, PATTERN_OF_MODULE, PATTERN_SUBJECTS };

struct patterns;

/* Parses a list (see protocol/pattern_list.h) and reads each @FILE in it. The whole list also
 * counts as one glob, so that a name with a comma or a quote in it matches itself. Returns NULL and
 * sets `error` if a file cannot be used, or if the list has no patterns or too many. */
struct patterns *patterns_new(const char *list, GError **error);

/* The same, but a pattern may end in a count, as "parse@2" does. */
enum { MAX_PATTERN_COUNT = 32, NO_PATTERN_COUNT = -1 };
struct patterns *patterns_new_counted(const char *list, GError **error);

/* Returns the highest count of the patterns that have matched since the last call of this. */
int patterns_take_count(struct patterns *patterns);

/* Makes a set of one glob for names, in which only * and ? are special. */
struct patterns *patterns_new_verbatim(const char *glob);

void patterns_free(struct patterns *patterns);

/* Returns whether any item of the list is about `subject`. If none is, the caller need not look up
 * that subject for its functions. */
bool patterns_concern(const struct patterns *patterns, enum pattern_subject subject);

/* Returns whether an item of the list is exactly `name`, without wildcards. */
bool patterns_have_name(const struct patterns *patterns, const char *name);

/* A name matches as a whole, without the mark of a part, without its parameters, without its
 * template arguments as well, or by what follows its last slash. Joined names also match one by
 * one. A path matches as a whole or from any folder on. `text` may be NULL, which matches nothing,
 * and need not be valid UTF-8. */
bool patterns_match(struct patterns *patterns, enum pattern_subject subject, const char *text);

enum { PATTERN_MATCH_WILDCARD = 1, PATTERN_MATCH_EXACT = 2 };

/* As patterns_match for a name, but returns a flag for each kind of pattern that matches. */
unsigned patterns_match_name(struct patterns *patterns, const char *name);

/* Returns a new array of the patterns that have not matched so far, in the order of the list. Their
 * texts belong to the set. */
GPtrArray *patterns_unmatched(const struct patterns *patterns);

/* Cuts a demangled name off before its last pair of parentheses: "ns::f(int) const" becomes
 * "ns::f". Returns false if it has no parameters. */
bool name_cut_parameters(char *name);

/* Returns a call's text, for g_free. Unless `values` is NULL, as in `(depth=2) = 0`, they take the
 * place of the parameters in a demangled name. */
char *name_with_values(const char *function, const char *values);

#endif

/* Lists of patterns for the names of functions, as in ONLY and EXCLUDE. */
#ifndef PROTOCOL_PATTERN_LIST_H
#define PROTOCOL_PATTERN_LIST_H

#include "protocol/words.h"

/* Takes the next item, without the white space around it; false at the end. Items are separated by
 * line ends, tabs and semicolons, and by commas outside brackets: `map<int, int>::*` is one. */
bool pattern_list_next(const char **list, struct word *item);

/* Whether every item of the form @FILE names something that can be read. */
bool pattern_list_is_readable(const char *list);

#endif

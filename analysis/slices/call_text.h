/* A call's values as text, as in `parse(text="a=1", depth=2) = 0`. In a trace they are the
 * arguments of the call's slice; docs/formats.md has the rules. */
#ifndef ANALYSIS_SLICES_CALL_TEXT_H
#define ANALYSIS_SLICES_CALL_TEXT_H

#include <glib.h>

#include "fxt/record.h"

#define CALL_RESULT "return"
/* The names of those strings that are enums or structs, and so need no quotes. Commas part them. */
#define CALL_SYMBOLIC "symbolic"
/* The text of the parameters for which the record has no room. */
#define CALL_MORE "more"
#define CALL_UNKNOWN_VALUE "<unknown>"

/* Whether a slice's argument of this name is not a parameter. A parameter that has such a name gets
 * an underscore at its end. */
bool call_name_is_reserved(struct fxt_string name);

/* Appends a string in quotes, unless it is symbolic or unknown. */
void call_text_append_value(GString *text, const struct fxt_argument *value, bool is_symbolic);

/* The same as `name=value`. */
void call_text_append_parameter(GString *text, const struct fxt_argument *value, bool is_symbolic);

/* Appends what follows the name. Returns false, and appends nothing, if the call has no values. */
bool call_text_append_values(GString *text, const struct fxt_argument *arguments, unsigned count);

#endif

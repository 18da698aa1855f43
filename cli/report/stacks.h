/* The stacks of waits and allocations, and places in the source, as text. */
#ifndef CLI_REPORT_STACKS_H
#define CLI_REPORT_STACKS_H

#include <stdio.h>

#include "analysis/profile/profile.h"
#include "cli/table/table.h"

/* Returns "file:line", which lives as long as the table, or NULL if the source is unknown. */
const char *symbol_source_text(struct table *table, const struct profile_symbol *symbol);

/* The same for a stack's innermost frame, with a mark if the line is only that of a definition. */
const char *stack_source_text(struct table *table, const struct profile *profile, uint32_t stack);

/* Returns the innermost frame's symbol, or NULL for an empty stack. */
const struct profile_symbol *stack_top(const struct profile *profile, uint32_t stack);

/* Returns the innermost frame that is the program's own (see support/library_code.h), or NULL. */
const struct profile_frame *stack_program_frame(const struct profile *profile, uint32_t stack);

/* Returns that frame's function. A stack without one gives a library's, and an empty one NULL. */
const struct profile_symbol *stack_locker(const struct profile *profile, uint32_t stack);

/* Whether any of its frames has an address for a name. */
bool stack_has_address(const struct profile *profile, uint32_t stack);

/* Returns a new table whose lazy columns hold stacks of the profile. CSV and JSON have each as one
 * line, the outermost frame first, but only `with_stacks`. */
struct table *stacks_table_new(const struct column *columns, unsigned count,
                               const struct profile *profile, bool with_stacks);

/* Prints each frame on a line of its own, the innermost first, with `label` in the margin. */
void stack_print(const struct profile *profile, uint32_t stack, const char *label, FILE *stream);

#endif

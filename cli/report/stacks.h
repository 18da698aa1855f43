/* The stacks of waits and allocations, and places in the source, as text. */
#ifndef CLI_REPORT_STACKS_H
#define CLI_REPORT_STACKS_H

#include <stdio.h>

#include "analysis/profile/profile.h"
#include "cli/table/table.h"

/* "file:line", kept by the table; NULL if unknown. */
const char *symbol_source_text(struct table *table, const struct profile_symbol *symbol);

/* The innermost frame's symbol; NULL for an empty stack. */
const struct profile_symbol *stack_top(const struct profile *profile, uint32_t stack);

/* The innermost function that is not the C++ library's wrapper of a lock; NULL if unknown. */
const char *stack_locker(const struct profile *profile, uint32_t stack);

/* One line, the outermost frame first: a table's `expand`, with the profile as its context. */
void stack_expand(GString *text, const void *profile, uint64_t stack);

/* A frame a line, the innermost first, with `label` in the margin. */
void stack_print(const struct profile *profile, uint32_t stack, const char *label, FILE *stream);

#endif

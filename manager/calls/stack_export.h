/* Gives stacks their names, source lines and inlined calls. */
#ifndef MANAGER_CALLS_STACK_EXPORT_H
#define MANAGER_CALLS_STACK_EXPORT_H

#include "analysis/profile/profile_builder.h"
#include "manager/calls/stack_table.h"

/* Returns the stack's innermost function and its line, as in "parse (config.c:41)". The caller
 * frees it. */
char *stack_describe(struct symbol_registry *symbols, const struct stack *stack);

/* Puts stacks into a profile's table of frames, with their inlined calls. */
struct stack_export *stack_export_new(struct symbol_registry *symbols,
                                      struct profile_builder *builder);
void stack_export_free(struct stack_export *export);

/* Returns the row of the stack's innermost frame, adding rows as needed; PROFILE_NONE for the empty
 * stack. */
uint32_t stack_export_row(struct stack_export *export, const struct stack *stack);

#endif

/* Gives the open calls in a profile's stacks the line that they had reached, where the code has
 * only one that leads to the next frame. The others keep the line of their definition. */
#ifndef MANAGER_MODULES_CALL_LINES_H
#define MANAGER_MODULES_CALL_LINES_H

#include "manager/modules/symbol_registry.h"

/* `has_filters` says that a setting may have kept instrumented functions out of the stacks. */
void add_call_lines(struct symbol_registry *symbols, struct profile *profile, bool has_filters);

#endif

/* What the stack of an allocation says about whose it is. */
#ifndef MANAGER_HEAP_ALLOCATION_STACKS_H
#define MANAGER_HEAP_ALLOCATION_STACKS_H

#include "manager/calls/stack_table.h"

/* The stack without any operator new at its top. */
const struct stack *allocating_caller(struct symbol_registry *symbols, const struct stack *stack);

/* Whether libc, the loader or the C++ runtime made the block for itself and keeps it to the end.
 * Those are what they would free if asked to, as valgrind asks them; it is not safe for us to. */
bool is_kept_by_runtime(struct symbol_registry *symbols, const struct stack *stack);

#endif

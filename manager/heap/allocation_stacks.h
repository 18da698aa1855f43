/* Tells from an allocation's stack whom to charge for it. Safe on any thread. */
#ifndef MANAGER_HEAP_ALLOCATION_STACKS_H
#define MANAGER_HEAP_ALLOCATION_STACKS_H

#include "manager/calls/stack_table.h"
#include "manager/heap/sampling.h"

/* The stack without any operator new at its top. */
const struct stack *allocating_caller(struct symbol_registry *symbols, const struct stack *stack);

/* The stack without any stand-in for mmap at its top, such as tcmalloc has. */
const struct stack *mapping_caller(struct symbol_registry *symbols, const struct stack *stack);

/* Whether the innermost frames are those of jemalloc, tcmalloc or mimalloc, by their names. */
bool is_inside_allocator(struct symbol_registry *symbols, const struct stack *stack);

/* Whether libc, the loader or the C++ runtime allocated the block for itself, and keeps it to the
 * end. Valgrind has them free such blocks at exit, which is not safe for us to do. */
bool is_kept_by_runtime(struct symbol_registry *symbols, const struct stack *stack,
                        struct amount live);

#endif

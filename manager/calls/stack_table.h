/* Interns the stacks of allocations, waits and any other source. Equal stacks have equal pointers,
 * and live as long as the table. NULL is the empty stack, and is valid wherever a stack is taken.
 * They get their names in stack_export.h. Safe on any thread. */
#ifndef MANAGER_CALLS_STACK_TABLE_H
#define MANAGER_CALLS_STACK_TABLE_H

#include "manager/modules/address_space.h"
#include "manager/util/diagnostics.h"

/* Once a table has its most frames, a new stack keeps only its innermost frame. After
 * MAX_SHORT_STACKS of those, all new stacks are counted as one. */
enum { MAX_STACK_FRAMES = 1 << 20, MAX_SHORT_STACKS = 1 << 16 };

/* A stack, given by its innermost frame. */
struct stack {
    const struct stack *caller;      /* NULL for an outermost frame */
    const struct function *function; /* an open call, or a stand-in for frames that are missing */
    const struct module *module; /* a return address in this module's file; a call may lack it */
    uint64_t address;
    uint32_t inline_depth; /* of a call with an address: 0 if it is not inlined there */
    uint32_t id;           /* counting from 0 */
};

/* Return addresses in one process at one moment, in the form of protocol/backtrace.h. */
struct backtrace {
    const uint64_t *addresses; /* innermost first */
    size_t count;              /* at least 1 */
    struct address_space *space;
    uint64_t ticks;
    uint64_t generation_id;          /* of the address space at `ticks` */
    struct symbol_registry *symbols; /* needed only for BACKTRACE_PASSES_CALLS */
};

struct stack_table;

/* `unknown` stands for an address that is in no module. `subject` says in a note what the stacks
 * are of. The arguments must outlive the table. */
struct stack_table *stack_table_new(const struct function *unknown, guint most_frames,
                                    const char *subject, struct diagnostics *diagnostics);
void stack_table_free(struct stack_table *stacks);

/* Each returns the stack that is `caller` with more frames inside it. A gap is one frame that
 * stands for several that are not known. */
const struct stack *stack_table_add_call(struct stack_table *stacks, const struct stack *caller,
                                         const struct function *function);
const struct stack *stack_table_add_address(struct stack_table *stacks, const struct stack *caller,
                                            const struct module *module, uint64_t return_address);
const struct stack *stack_table_add_gap(struct stack_table *stacks, const struct stack *caller);
const struct stack *stack_table_add_backtrace(struct stack_table *stacks,
                                              const struct stack *caller,
                                              const struct backtrace *backtrace);

/* Whether the innermost frame is a return address in a module of that kind. */
bool stack_is_in(const struct stack *frame, enum module_kind kind);

#endif

/* The stacks of allocations and waits. Each is known once in a session, so two are equal if their
 * pointers are, and lives as long as the session. Nothing is symbolized here: see stack_export.h.
 * Safe on any thread. */
#ifndef MANAGER_CALLS_STACK_TABLE_H
#define MANAGER_CALLS_STACK_TABLE_H

#include "manager/modules/symbol_registry.h"

/* Past the first, a new stack keeps only its innermost frame; past the second, not even that. */
enum { MAX_STACK_FRAMES = 1 << 20, MAX_SHORT_STACKS = 1 << 16 };

struct decoder;

struct stack {
    const struct stack *caller;      /* NULL for an outermost frame */
    const struct function *function; /* an open call, or a stand-in for frames that are missing */
    const struct module *module;     /* or else a return address, in this module's file */
    uint64_t address;
    uint32_t id; /* counting from 0 */
};

struct stack_table *stack_table_new(void);
void stack_table_free(struct stack_table *stacks);

/* Whether its innermost frame is a return address in a file whose name begins so. */
bool stack_is_in(const struct stack *frame, const char *file_prefix);

/* The stack of the event being handled, from the backtrace in its payload (see
 * protocol/backtrace.h); `size` is in bytes. Without one, it is the track's open calls. NULL, the
 * empty stack, is fine wherever a stack is taken. */
const struct stack *stack_of_event(struct decoder *decoder, const void *backtrace, size_t size);

#endif

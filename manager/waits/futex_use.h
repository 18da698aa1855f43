/* Tells from the names of its callers whether a futex is a lock or a condition. The system call is
 * the same for both. Safe on any thread. */
#ifndef MANAGER_WAITS_FUTEX_USE_H
#define MANAGER_WAITS_FUTEX_USE_H

#include "manager/calls/stack_table.h"

/* The usual mutex has three states, and its waiters block while the word has this value. */
enum { CONTENDED_MUTEX = 2 };

enum futex_use {
    FUTEX_USE_UNKNOWN,
    FUTEX_USE_LOCK,
    FUTEX_USE_CONDITION,
    /* These two are only for one name. Its caller has the last word. */
    FUTEX_USE_PASSED_ON,
    FUTEX_USE_LIKELY_CONDITION,
};

enum futex_use futex_use_of_name(const char *function);

/* Returns one of the first three. */
enum futex_use futex_use_of(struct symbol_registry *symbols, const struct stack *stack);

#endif

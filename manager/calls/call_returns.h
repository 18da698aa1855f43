/* Pairs the open calls of a stack with the return addresses that the unwinder found in them. */
#ifndef MANAGER_CALLS_CALL_RETURNS_H
#define MANAGER_CALLS_CALL_RETURNS_H

#include "manager/calls/stack_table.h"

/* Returns a new array of struct stack: copies of the innermost frames of `calls`, innermost first.
 * Those that were found in the addresses from index `first` on have their module, address and
 * inline_depth set. */
GArray *find_call_returns(const struct stack *calls, const struct backtrace *backtrace,
                          size_t first);

#endif

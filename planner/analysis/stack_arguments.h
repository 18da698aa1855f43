/* Whether a function uses an argument on the stack. LLVM's callers leave an unused one unfilled,
 * and the debug information need not show that. */
#ifndef PLANNER_ANALYSIS_STACK_ARGUMENTS_H
#define PLANNER_ANALYSIS_STACK_ARGUMENTS_H

#include "planner/analysis/code_map.h"

/* Whether an instruction of the function refers to any of the `size` bytes at `offset` in those
 * arguments. The function must have no problem. */
bool uses_stack_argument(const struct code_map *map, const struct part *head, uint32_t offset,
                         uint32_t size);

#endif

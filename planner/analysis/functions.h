/* The third pass. It refuses each function of which some code is not accounted for, and finds the
 * padding in and after the others. */
#ifndef PLANNER_ANALYSIS_FUNCTIONS_H
#define PLANNER_ANALYSIS_FUNCTIONS_H

#include "planner/analysis/code_map.h"

/* Afterwards, all parts of a function have the same `problem` and `calls_hooks`. A part that
 * belongs to no function has a problem. */
void check_functions(struct code_map *map);

#endif

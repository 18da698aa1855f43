/* The second pass. It finds each place that control may come to from afar, and which parts make up
 * one function.
 *
 * The first must be complete, since a jump into the middle of a patch is a crash. So whatever may
 * be a target counts as one. The second is a guess from how parts are reached. If that is wrong, an
 * exit is missed or ignored, and the program is unharmed. */
#ifndef PLANNER_ANALYSIS_TARGETS_H
#define PLANNER_ANALYSIS_TARGETS_H

#include "planner/analysis/code_map.h"

/* `symbols` is as in struct plan_request. */
void find_targets(struct code_map *map, const GArray *symbols);

#endif

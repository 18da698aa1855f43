/* Whether a function still returns its result. A compiler that sees all the callers drops one
 * that none of them uses, and the debug information need not show that. */
#ifndef PLANNER_ANALYSIS_RESULTS_H
#define PLANNER_ANALYSIS_RESULTS_H

#include "planner/analysis/code_map.h"

/* `captures` is as in struct plan_request. Returns a new set of the addresses of those whose result
 * is in doubt: they are only ever called directly, and no caller is seen to read it. */
GHashTable *find_doubtful_results(const struct code_map *map, GHashTable *captures);

#endif

/* Whether a function still returns its result. A compiler that sees all the callers drops one
 * that none of them uses, and the debug information need not show that. */
#ifndef PLANNER_ANALYSIS_RESULTS_H
#define PLANNER_ANALYSIS_RESULTS_H

#include "planner/analysis/code_map.h"

/* Whether the instructions from `address` on read the register before they write it. They are
 * followed for as long as they run straight on. */
bool is_read_from(const struct code_map *map, const struct part *part, uint32_t address,
                  struct value_register reg);

/* `captures` is as in struct plan_request. Returns a new set of the addresses of those whose result
 * is in doubt: they are only ever called directly, and no caller is seen to read it. */
GHashTable *find_doubtful_results(const struct code_map *map, GHashTable *captures);

#endif

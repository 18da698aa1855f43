/* Checks a plan against the module's code, with none of the planner's analysis:
 *   - its tables and relocations lie within it;
 *   - its patches do not overlap, and replace what they say;
 *   - each stub does what the instructions that it stands for do, and unwinds to them;
 *   - control cannot come into the middle of a patch, also once the patches have been undone;
 *   - each function records one entry, and each return and tail call of its first part. */
#ifndef TESTS_UNIT_PLANNER_PLAN_CHECK_H
#define TESTS_UNIT_PLANNER_PLAN_CHECK_H

#include "planner/input/module_code.h"

/* Returns the first fault, for g_free, or NULL. With `is_compiled`, it also looks for jump tables
 * and tail calls, by signs that only a compiler's code is sure to give. */
char *plan_check(const struct module_code *module, GBytes *bytes, bool is_compiled);

#endif

/* A sample's plan as text. It has an item for each function, and these are joined by " | ".
 *
 * A patched function is listed as its stubs, in the words of the assembler, and these:
 *     name:               the patch at that label leads here
 *     name!:              a permanent one does
 *     name~other!:        a hop does, by way of the permanent patch at `other`
 *     name(call):         a redirected call does
 *     ENTER EXIT          the call of a hook; ENTER+16 if the stack has grown by 16 bytes
 *     JUMP(...)           the call of STUB_HOOK_JUMP, with the instruction that pushes the target
 *     jump name           to the module
 *     jump 'name          to the copy of that instruction
 *     if 74 { ... }       a branch with that condition, which it takes by doing what is in the
 * braces [start,end)         at the end: the range of interdependent patches
 *
 * A function that is left alone is listed as "name: reason". */
#ifndef TESTS_UNIT_PLANNER_LISTING_H
#define TESTS_UNIT_PLANNER_LISTING_H

#include <criterion/criterion.h>

#include "tests/unit/planner/sample.h"

/* The result lasts as long as the process. */
const char *listing_of(uint16_t machine, const char *text);

#define EXPECT_LISTING(machine, text, expected)                                                    \
    do {                                                                                           \
        const char *listing = listing_of(machine, text);                                           \
        cr_expect_str_eq(listing, expected, "the plan is: %s", listing);                           \
    } while (0)

#endif

#ifndef PLANNER_INPUT_FUNCTION_SYMBOL_H
#define PLANNER_INPUT_FUNCTION_SYMBOL_H

#include <stdbool.h>

#include "symbolizer/ranges.h"

/* What the symbols say of a function. A plan needs none of them. */
struct function_symbol {
    struct range range;
    bool is_cold_part; /* of another function */
};

#endif

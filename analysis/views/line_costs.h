/* The samples, allocations and waits at each source line of some functions. */
#ifndef ANALYSIS_VIEWS_LINE_COSTS_H
#define ANALYSIS_VIEWS_LINE_COSTS_H

#include "analysis/profile/profile.h"

/* All but self_samples include what the line calls, and count recursion once. */
enum cost_kind {
    COST_SELF_SAMPLES,
    COST_SAMPLES,
    COST_ALLOCATIONS,
    COST_BYTES,
    COST_WAITS,
    COST_WAIT_NS,
    COST_KINDS
};

struct line_cost {
    const char *file; /* NULL, with a line of 0, for the costs whose line is not known */
    uint32_t line;
    uint64_t costs[COST_KINDS];
};

/* Its strings live as long as the profile. */
struct function_cost {
    const char *name, *label;
    const char *module; /* may be NULL */
    uint64_t costs[COST_KINDS];
    const struct profile_symbol *definition; /* NULL unless a frame has only that line */
    GPtrArray *lines; /* of struct line_cost, by file and line; an unknown one is last */
};

/* Returns an array of struct function_cost, from the most samples down, for the functions of the
 * chosen frames that have any cost. The caller frees it. */
GPtrArray *line_costs_of(const struct profile *profile, const bool *chosen);

#endif

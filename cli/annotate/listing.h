/* One function's source, with its costs in the margin. */
#ifndef CLI_ANNOTATE_LISTING_H
#define CLI_ANNOTATE_LISTING_H

#include <stdio.h>

#include "analysis/views/line_costs.h"

struct listing_options {
    FILE *stream;
    char **source_folders; /* may be NULL */
    unsigned context;      /* the most lines to show on each side of one with costs */
    uint64_t all_samples;
    uint64_t recorded_ns; /* on the wall clock; 0 if unknown */
    bool is_narrow;       /* the margin is only as wide as its figures need */
};

/* Prints the costs, and says why wherever their source is missing. Returns false if it could show
 * neither source nor a definition's place. */
bool listing_print(const struct function_cost *function, const struct listing_options *options);

#endif

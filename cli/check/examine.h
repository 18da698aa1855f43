/* Looks for all that Perfetto would refuse, drop or draw wrongly in a trace. */
#ifndef CLI_CHECK_EXAMINE_H
#define CLI_CHECK_EXAMINE_H

#include <stdbool.h>

#include "cli/check/findings.h"

struct trace_counts {
    uint64_t records, slices, flows;
    uint64_t levels; /* of the deepest nesting */
};

/* Adds what it finds to `findings`. Returns false, with `error` set, if it could not finish. */
bool examine_trace(const char *path, struct findings *findings, struct trace_counts *counts,
                   GError **error);

#endif

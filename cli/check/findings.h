/* What check has found wrong: the first few of each kind, and how many more there are. */
#ifndef CLI_CHECK_FINDINGS_H
#define CLI_CHECK_FINDINGS_H

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

enum finding_kind {
    FINDING_FRAMING,
    FINDING_REFERENCE,
    FINDING_VALUE,
    FINDING_NESTING,
    FINDING_DEPTH,
    FINDING_FLOW,
    FINDING_LOSS,
    FINDING_UNFINISHED, /* only a warning: Perfetto shows such a slice for what it is */
    FINDING_KINDS,
};

struct findings {
    FILE *stream;
    const char *path;
    uint64_t shown_per_kind;
    uint64_t counts[FINDING_KINDS];
};

G_GNUC_PRINTF(4, 5)
void findings_add(struct findings *findings, enum finding_kind kind, uint64_t offset,
                  const char *format, ...);

/* Prints a line of untrusted text after the trace's path. */
G_GNUC_PRINTF(2, 3) void findings_print(const struct findings *findings, const char *format, ...);

/* Says how many were not shown. Returns the number of problems, warnings aside. */
uint64_t findings_finish(const struct findings *findings);

#endif

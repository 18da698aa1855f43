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
    FINDING_UNFINISHED, /* only a warning: Perfetto shows such a slice as unfinished */
    FINDING_KINDS,
};

struct findings;

/* The findings about the trace at `path` go to `stream`. Both must outlive the result. */
struct findings *findings_new(FILE *stream, const char *path, uint64_t shown_per_kind);
void findings_free(struct findings *findings);

/* Counts a finding about the record at `offset`, and prints it unless enough of its kind have been
 * shown. */
G_GNUC_PRINTF(4, 5)
void findings_add(struct findings *findings, enum finding_kind kind, uint64_t offset,
                  const char *format, ...);

/* Prints a line of untrusted text after the trace's path. */
G_GNUC_PRINTF(2, 3) void findings_print(const struct findings *findings, const char *format, ...);

/* Prints how many findings were not shown. Returns the number of findings that are not warnings. */
uint64_t findings_finish(const struct findings *findings);

#endif

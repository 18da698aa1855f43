/* What check has found wrong: the first few of each kind, how many more there are, and how cut can
 * repair them. */
#ifndef CLI_CHECK_FINDINGS_H
#define CLI_CHECK_FINDINGS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "analysis/slices/sorter.h"

enum finding_kind {
    FINDING_FRAMING,
    FINDING_REFERENCE,
    FINDING_VALUE,
    FINDING_NESTING,
    FINDING_DEPTH,
    FINDING_FLOW,
    FINDING_ASYNC,
    FINDING_SCHEDULING,
    FINDING_LOSS,
    FINDING_WARNING, /* no fault of the file, such as a slice that never ends */
    FINDING_KINDS,
};

enum repair_action {
    REPAIR_DROP,
    REPAIR_MOVE,         /* to just before the record at the offset `value` */
    REPAIR_MAKE_BEGIN,   /* of a complete event */
    REPAIR_ADD_END,      /* after the record, on its thread, at the time `value` */
    REPAIR_END_FLOW,     /* a step becomes the flow's end */
    REPAIR_RENUMBER,     /* an asynchronous event gets a new id, made from `value` */
    REPAIR_KEEP_NUMBERS, /* a counter loses its other values */
    REPAIR_ACTIONS,
};

struct repair {
    uint64_t offset; /* of the record */
    uint64_t value;
    uint64_t action;
};

struct findings;

/* The findings about the trace at `path` go to `stream`. Both must outlive the result. */
struct findings *findings_new(FILE *stream, const char *path, uint64_t shown_per_kind);

/* These print nothing. Each struct repair is added to `repairs`, unless that is NULL. */
struct findings *findings_new_silent(struct disk_sort *repairs);

void findings_free(struct findings *findings);

/* Counts a finding about the record at `offset`, and prints it unless enough of its kind have been
 * shown. */
G_GNUC_PRINTF(4, 5)
void findings_add(struct findings *findings, enum finding_kind kind, uint64_t offset,
                  const char *format, ...);

/* Proposes a repair of the record at `offset`. There is none for what cut mends by reading and
 * writing the records, or by sorting the scheduling. */
void findings_repair(struct findings *findings, enum repair_action action, uint64_t offset,
                     uint64_t value);

/* These return whether the repairs are kept, and whether one of this kind has been proposed. */
bool findings_collect_repairs(const struct findings *findings);
bool findings_propose(const struct findings *findings, enum repair_action action);

/* Prints a line of untrusted text after the trace's path. */
G_GNUC_PRINTF(2, 3) void findings_print(const struct findings *findings, const char *format, ...);

/* Prints how many findings were not shown. Returns the number of findings that are not warnings. */
uint64_t findings_finish(const struct findings *findings);

#endif

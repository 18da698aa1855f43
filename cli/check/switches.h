/* Checks each thread's context switches and wake-ups, which Perfetto 47 applies in the order of the
 * file. */
#ifndef CLI_CHECK_SWITCHES_H
#define CLI_CHECK_SWITCHES_H

#include "cli/check/findings.h"
#include "fxt/record.h"

struct switch_check;

struct switch_check *switch_check_new(struct findings *findings);
void switch_check_free(struct switch_check *check);

/* Takes each scheduling record. */
void switch_check_add(struct switch_check *check, const struct fxt_record *record, uint64_t offset);

#endif

/* Checks the blobs that have a known meaning: the stored profile, and data in Perfetto's own
 * format, such as the heap flame graph. */
#ifndef CLI_CHECK_BLOBS_H
#define CLI_CHECK_BLOBS_H

#include "cli/check/findings.h"
#include "fxt/record.h"

struct blob_check;

struct blob_check *blob_check_new(struct findings *findings);

/* Takes each FXT_BLOB. */
void blob_check_add(struct blob_check *check, const struct fxt_record *blob, uint64_t offset);

/* Adds the findings, and frees `check`. */
void blob_check_finish(struct blob_check *check);

#endif

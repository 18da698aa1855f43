/* Judges slices and flows as Perfetto meets them: by time, with ties in the order of the file. */
#ifndef CLI_CHECK_NESTING_H
#define CLI_CHECK_NESTING_H

#include "analysis/slices/event_stub.h"
#include "cli/check/findings.h"

/* `stubs` sorts by time. Sets `levels` to the deepest nesting. */
bool check_nesting(struct disk_sort *stubs, struct findings *findings, uint64_t *levels,
                   GError **error);

#endif

/* Checks slices and flows in the order in which Perfetto takes them: by time, with ties in the
 * order of the file. */
#ifndef CLI_CHECK_NESTING_H
#define CLI_CHECK_NESTING_H

#include "analysis/slices/event_stub.h"
#include "cli/check/findings.h"

/* Takes all stubs out of `stubs`, an event_stub_sorter_by_time, and adds the problems to
 * `findings`. Sets `levels` to the deepest nesting. Returns false, with `error` set, if it could
 * not finish. */
bool check_nesting(struct disk_sort *stubs, struct findings *findings, uint64_t *levels,
                   GError **error);

#endif

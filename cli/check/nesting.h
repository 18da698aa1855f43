/* Judges slices and flows as Perfetto meets them: by time, with ties in the order of the file. */
#ifndef CLI_CHECK_NESTING_H
#define CLI_CHECK_NESTING_H

#include "cli/check/findings.h"
#include "cli/scan/mark.h"

/* `marks` sorts by time. Sets `levels` to the deepest nesting. */
bool check_nesting(struct disk_sort *marks, struct findings *findings, uint64_t *levels,
                   GError **error);

#endif

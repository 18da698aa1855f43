/* The start of the report on a snapshot that TRIGGER took: the slow call, and what it spent its
 * time on. The profile has only sums, so this reads the timeline. */
#ifndef CLI_REPORT_SLOW_CALL_H
#define CLI_REPORT_SLOW_CALL_H

#include "cli/report/report.h"

/* Prints nothing for any other trace, or if `path` cannot be read again. */
void slow_call_print(const struct report *report, const char *path);

#endif

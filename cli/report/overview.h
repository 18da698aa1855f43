/* The report without --by: how the threads' time divides, and the rows that explain each part. */
#ifndef CLI_REPORT_OVERVIEW_H
#define CLI_REPORT_OVERVIEW_H

#include "cli/report/report.h"

/* False for a trace that has only the times of calls, such as another tool's. */
bool overview_is_possible(const struct profile *profile);

/* Prints what follows the header. Without `has_top`, each part has few enough rows for all to fit
 * on one screen. */
void overview_print(const struct report *report, bool has_top);

#endif

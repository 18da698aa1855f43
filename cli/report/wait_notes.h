/* What the reports say of waits besides their tables: who was still waiting at the end, and what
 * they cannot see. */
#ifndef CLI_REPORT_WAIT_NOTES_H
#define CLI_REPORT_WAIT_NOTES_H

#include "cli/report/report.h"

/* Prints each deadlock whole, and then at most `report->top` each of the other threads that were
 * stuck, and of the places where threads were idle. The filter does not apply. */
void print_unfinished_waits(const struct report *report);

/* The same in a few lines, and only if a thread was stuck, or a process was killed as it waited. */
void print_unfinished_waits_briefly(const struct report *report);

/* Prints `all_clear` if the threads' time bears it out. Otherwise prints `none_found`, and why that
 * proves little. `kind` is OFF_CPU_LOCK or OFF_CPU_IO. */
void print_absence(const struct report *report, enum off_cpu_kind kind, const char *all_clear,
                   const char *none_found);

/* Says how much blocked time is in no known wait, if that is more than a little. */
void print_unexplained_time(const struct report *report);

#define ESTIMATED_WAITS                                                                            \
    "Estimated rows come from polling the threads, which misses short waits and sees no data."

#endif

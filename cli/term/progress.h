/* A progress line on standard error, only on a terminal and only once the work has proved long. */
#ifndef CLI_TERM_PROGRESS_H
#define CLI_TERM_PROGRESS_H

/* Updates the line. `share` runs from 0 to 1, or is negative if unknown. Each call reads the
 * clock. */
void cli_progress(const char *activity, double share);

/* Erases the line. The functions of messages.h do this themselves. */
void cli_progress_clear(void);

#endif

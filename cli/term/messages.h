/* Exit statuses, and one-line messages on standard error. Each message starts with "fxtprof: ",
 * needs no newline, and may quote untrusted text: control characters are made visible. */
#ifndef CLI_TERM_MESSAGES_H
#define CLI_TERM_MESSAGES_H

#include <glib.h>

enum { CLI_SUCCESS = 0, CLI_FAILURE = 1, CLI_MISUSE = 2 };

void cli_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
void cli_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Returns CLI_MISUSE. */
int cli_misuse(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* These return CLI_FAILURE. The last two print nothing if the cause is a closed pipe. */
int cli_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);
int cli_fail_with(const GError *error); /* does not free `error` */
int cli_fail_to_write(const char *path, int errno_value);

/* Flushes standard output. Returns `status`, or CLI_FAILURE if the output was not written. */
int cli_finish(int status);

#endif

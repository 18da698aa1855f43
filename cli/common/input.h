/* The trace that a command reads. Whatever fails here has been explained on standard error. */
#ifndef CLI_COMMON_INPUT_H
#define CLI_COMMON_INPUT_H

#include "fxt/read/reader.h"

/* The path in argv[1], after the options are parsed, or else the newest .fxt file here; for
 * g_free. NULL, which is CLI_MISUSE, if there are more arguments or there is no such file. */
char *cli_trace_argument(int argc, char **argv);

/* A reader that warns on standard error, a few times for each kind of problem, and shows its
 * progress, whoever drives it. NULL is CLI_FAILURE. `path` must outlive it. Close it with
 * cli_close_trace, which counts the warnings held back and accepts NULL. */
struct fxt_reader *cli_open_trace(const char *path);
void cli_close_trace(struct fxt_reader *reader);

#endif

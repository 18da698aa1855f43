/* The trace that a command reads. These functions print their own errors. */
#ifndef CLI_COMMON_INPUT_H
#define CLI_COMMON_INPUT_H

#include "fxt/read/reader.h"

/* Call it after parsing the options. Returns a copy of argv[1], or else the name of the newest .fxt
 * file in the current folder. The caller frees it. Returns NULL if there are more arguments or
 * there is no such file, and the command should then return CLI_MISUSE. */
char *cli_trace_argument(int argc, char **argv);

/* Returns a reader that shows its progress and warns on standard error, a few times for each kind
 * of problem. `path` must outlive it. After NULL, the command should return CLI_FAILURE. */
struct fxt_reader *cli_open_trace(const char *path);

/* Closes a reader from cli_open_trace, and prints how many warnings were not shown. Accepts
 * NULL. */
void cli_close_trace(struct fxt_reader *reader);

#endif

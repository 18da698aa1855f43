/* The file that a command writes. These functions print their own errors. */
#ifndef CLI_COMMON_OUTPUT_H
#define CLI_COMMON_OUTPUT_H

#include <stdio.h>

#include "fxt/file/output.h"

/* Returns true if writing `output` would destroy `input`, by whatever name or link. The command
 * should then return CLI_MISUSE. "-" is standard input or output, as is an `output` of NULL. */
bool cli_overwrites_input(const char *output, const char *input);

/* Text for the file of an -o option, which appears whole or not at all. */
struct cli_text_output {
    FILE *stream;
    struct fxt_output *file;
    const char *path;
};

/* Opens `path`, which must outlive the output. NULL and "-" are standard output. After false, the
 * command should return CLI_FAILURE. */
bool cli_open_text_output(struct cli_text_output *output, const char *path);

/* Keeps the file if `status` is CLI_SUCCESS. Returns `status`, or CLI_FAILURE if writing failed. */
int cli_close_text_output(struct cli_text_output *output, int status);

#endif

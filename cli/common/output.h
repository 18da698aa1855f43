/* Where a command writes. Whatever fails here has been explained on standard error. */
#ifndef CLI_COMMON_OUTPUT_H
#define CLI_COMMON_OUTPUT_H

#include <stdio.h>

#include "fxt/file/output.h"

/* True, which is CLI_MISUSE, if writing `output` would destroy `input`, by whatever name or
 * link. "-" is standard input or output, as is an `output` of NULL. */
bool cli_overwrites_input(const char *output, const char *input);

/* Text for the file of an -o option, which appears whole or not at all. */
struct cli_text_output {
    FILE *stream;
    struct fxt_output *file;
    const char *path;
};

/* NULL and "-" are standard output. `path` must outlive the output. False is CLI_FAILURE. */
bool cli_open_text_output(struct cli_text_output *output, const char *path);

/* Keeps the file if `status` is CLI_SUCCESS. Returns `status`, or CLI_FAILURE if writing failed. */
int cli_close_text_output(struct cli_text_output *output, int status);

#endif

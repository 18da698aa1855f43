/* What merge borrows from cut, to hold a budget. */
#ifndef CLI_CUT_CUT_H
#define CLI_CUT_CUT_H

#include <stdint.h>

#include "cli/common/command.h"

#define DEFAULT_BUDGET "2M"

extern const struct cli_command cut_command;

/* The value of --budget. Explains a bad one. */
bool parse_budget(const char *text, uint64_t *budget);

#endif

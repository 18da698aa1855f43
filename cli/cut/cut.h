/* The parts of cut that merge uses to apply its budget. */
#ifndef CLI_CUT_CUT_H
#define CLI_CUT_CUT_H

#include <stdint.h>

#include "cli/common/command.h"

#define DEFAULT_BUDGET "2M"

extern const struct cli_command cut_command;

/* Parses the value of --budget; "all" is UINT64_MAX. Returns false after printing what is wrong. */
bool parse_budget(const char *text, uint64_t *budget);

#endif

/* The table of settings as command-line options. A setting given as a flag becomes its FXTPROF_
 * variable in this process, where the manager will find it. */
#ifndef CLI_COMMON_SETTING_OPTIONS_H
#define CLI_COMMON_SETTING_OPTIONS_H

#include "cli/common/command.h"
#include "protocol/settings.h"

/* Like cli_parse_options, but adds an option for each setting after the command's own. It also
 * checks the FXTPROF_ variables, and fills in `settings`. */
bool cli_parse_options_and_settings(const struct cli_command *command, const GOptionEntry *entries,
                                    int *argc, char **argv, struct settings *settings);

#endif

/* The profile that a command works from. */
#ifndef CLI_COMMON_PROFILE_INPUT_H
#define CLI_COMMON_PROFILE_INPUT_H

#include "analysis/profile/profile.h"

#define RAW_OPTION(flag)                                                                           \
    {                                                                                              \
        "raw", 0, 0, G_OPTION_ARG_NONE, &(flag), "Use times as measured, with the hooks' cost",    \
            NULL                                                                                   \
    }

/* With `raw`, its corrected times are the measured ones. NULL, explained on standard error, is
 * CLI_FAILURE. */
struct profile *cli_load_profile(const char *path, bool raw);

void cli_show_sorting_progress(double share);

#endif

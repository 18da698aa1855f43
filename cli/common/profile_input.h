/* The profile that a command works from. */
#ifndef CLI_COMMON_PROFILE_INPUT_H
#define CLI_COMMON_PROFILE_INPUT_H

#include "analysis/profile/profile.h"

#define RAW_OPTION(flag)                                                                           \
    {                                                                                              \
        "raw", 0, 0, G_OPTION_ARG_NONE, &(flag), "Use times as measured, with the hooks' cost",    \
            NULL                                                                                   \
    }

/* Loads the profile as profile_load does. With `raw`, its corrected times equal the measured ones.
 * Returns NULL after printing the error, and the command should then return CLI_FAILURE. */
struct profile *cli_load_profile(const char *path, bool raw);

/* A progress_handler for walking the slices of a trace. */
void cli_show_sorting_progress(double share);

#endif

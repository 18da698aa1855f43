/* The profile that a command works from. */
#ifndef CLI_COMMON_PROFILE_INPUT_H
#define CLI_COMMON_PROFILE_INPUT_H

#include "analysis/profile/profile.h"

#define RAW_OPTION(flag)                                                                           \
    {                                                                                              \
        "raw", 0, 0, G_OPTION_ARG_NONE, &(flag), "Use times as measured, with the hooks' cost",    \
            NULL                                                                                   \
    }

#define THROUGH_OPTION(values)                                                                     \
    {                                                                                              \
        "through", 0, 0, G_OPTION_ARG_STRING_ARRAY, &(values),                                     \
            "Charge wrappers such as 'xmalloc,Mutex::Lock' to their callers; may be repeated",     \
            "PATTERNS"                                                                             \
    }

#define ALL_FRAMES_OPTION(flag)                                                                    \
    {                                                                                              \
        "all-frames", 0, 0, G_OPTION_ARG_NONE, &(flag),                                            \
            "Keep the C++ and Rust libraries' frames in the stacks of waits and memory", NULL      \
    }

#define SOURCE_DIR_OPTION(folders)                                                                 \
    {                                                                                              \
        "source-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(folders),                               \
            "Look for source files here first; may be repeated", "DIR"                             \
    }

/* Loads the profile as profile_load does. With `raw`, its corrected times equal the measured ones.
 * Returns NULL after printing the error, and the command should then return CLI_FAILURE. */
struct profile *cli_load_profile(const char *path, bool raw);

enum through_scope { THROUGH_FRAMES, THROUGH_FRAMES_AND_PATHS };

/* Applies the values of --through, as profile_see_through does. Either pointer may be NULL. If the
 * patterns are faulty, it prints why, frees the profile and returns NULL. */
struct profile *cli_see_through(struct profile *profile, char **values, enum through_scope scope);

/* A progress_handler for walking the slices of a trace. */
void cli_show_sorting_progress(double share);

#endif

/* Probes the user's C or C++ compiler. `command` is how to run it, such as {"ccache", "gcc",
 * NULL}. */
#ifndef CLI_FLAGS_COMPILER_H
#define CLI_FLAGS_COMPILER_H

#include <glib.h>
#include <stdbool.h>

/* Returns whether these flags, separated by spaces, make the compiler emit calls to the hooks
 * without a warning. If not, `error` says why. */
bool compiler_instruments_with(char **command, const char *flags, GError **error);

/* Returns what the compiler prints for the source `text`, for the caller to free, or NULL if it
 * fails. The flags must name the language. */
char *compiler_output(char **command, const char *flags, const char *text);

/* Returns the folders of the system's headers, each ending in a slash and none inside another. The
 * caller frees the array. */
GPtrArray *compiler_system_folders(char **command);

#endif

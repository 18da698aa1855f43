/* Questions put to the user's C or C++ compiler. `command` is how to run it: {"ccache", "gcc"}. */
#ifndef CLI_FLAGS_COMPILER_H
#define CLI_FLAGS_COMPILER_H

#include <glib.h>
#include <stdbool.h>

/* Whether, given these flags (separated by spaces), it calls the hooks and has no complaint. */
bool compiler_instruments_with(char **command, const char *flags, GError **error);

/* The folders of the system's headers, each ending in a slash and none inside another. */
GPtrArray *compiler_system_folders(char **command);

#endif

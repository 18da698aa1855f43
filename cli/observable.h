/* What `fxtprof record --pid` refuses, before it starts anything. Each function says why, and then
 * returns false. */
#ifndef CLI_OBSERVABLE_H
#define CLI_OBSERVABLE_H

#include <stdbool.h>
#include <sys/types.h>

#include "protocol/settings.h"

/* Refuses the settings that need our library in the process. */
bool settings_allow_observing(const struct settings *settings);

bool process_is_observable(pid_t pid);

#endif

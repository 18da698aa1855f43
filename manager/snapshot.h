/* A trace of the session as it stands, while it goes on.
 *
 * Writing a trace consumes the recording. So the manager forks, and the copy ends every provider
 * and writes the file in its own time; the program is held up only for the fork. */
#ifndef MANAGER_SNAPSHOT_H
#define MANAGER_SNAPSHOT_H

#include "manager/providers.h"

/* Gets the lines for the user, from the main loop. */
typedef void snapshot_handler(void *context, const char *lines);

/* Not for a recording with a live archive. */
void snapshot_take(struct providers *providers, const char *path, bool quiet,
                   snapshot_handler *on_written, void *context);

#endif

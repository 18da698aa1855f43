/* Turns a recording into a finished trace. */
#ifndef MANAGER_OUTPUT_TRACE_FILE_H
#define MANAGER_OUTPUT_TRACE_FILE_H

#include "manager/output/destination.h"
#include "manager/state/recording.h"

/* Every provider must have ended, and the recording is of no more use afterwards. Takes over the
 * destination. Returns the lines for the user, on success or failure; with `quiet`, only those that
 * must not go unsaid. */
char *trace_file_write(struct recording *recording, struct destination *destination, bool quiet,
                       bool *written);

#endif

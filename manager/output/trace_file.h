/* Turns a recording into a finished trace. */
#ifndef MANAGER_OUTPUT_TRACE_FILE_H
#define MANAGER_OUTPUT_TRACE_FILE_H

#include "manager/output/destination.h"
#include "manager/state/recording.h"

/* Every provider must have ended. Afterwards the recording can only be freed. Frees the
 * destination. Returns the lines for the user, which the caller frees; with `quiet`, only those
 * about a failure. */
char *trace_file_write(struct recording *recording, struct destination *destination, bool quiet,
                       bool *written);

#endif

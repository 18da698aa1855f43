/* A trace of the session as it stands, written while the session goes on. For the main thread.
 *
 * Writing a trace consumes the recording. So the manager forks, and the copy ends every provider
 * and writes the file in its own time. Rings are frozen only while they are copied, and streaming
 * threads are held up only for the fork. */
#ifndef MANAGER_OUTPUT_SNAPSHOT_H
#define MANAGER_OUTPUT_SNAPSHOT_H

#include "manager/output/destination.h"
#include "manager/processes/provider_table.h"

enum { MAX_SNAPSHOTS_AT_ONCE = 4 };

struct snapshot_options {
    /* Set one: a path for a separate trace, or the session's output, to append a part to it. */
    const char *path;
    const struct destination *part_of;

    pid_t client;                     /* whose descriptors a path such as /dev/stdout means */
    const struct destination *so_far; /* where a live archive is being written */
    const char *reason;               /* for the trace to state; may be NULL */
    char *const *notes;               /* likewise; ends with NULL */
    bool quiet;
};

/* Called once for each snapshot, from the main loop, with the lines for the user. */
typedef void snapshot_handler(void *context, bool written, const char *lines);

/* Returns the pid of the writer, or -1. The caller may kill it until the handler is called. */
pid_t snapshot_take(struct provider_table *providers, const struct snapshot_options *options,
                    snapshot_handler *on_written, void *context);

/* How many have been taken whose handlers have not yet been called. */
unsigned snapshots_in_progress(void);

#endif

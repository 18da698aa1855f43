/* A trace of the session as it stands, while it goes on.
 *
 * Writing a trace consumes the recording. So the manager forks, and the copy ends every provider
 * and writes the file in its own time. Rings are frozen only while they are copied, and streaming
 * threads are held up only for the fork. */
#ifndef MANAGER_OUTPUT_SNAPSHOT_H
#define MANAGER_OUTPUT_SNAPSHOT_H

#include "manager/output/destination.h"
#include "manager/processes/provider_table.h"

enum { MAX_SNAPSHOTS_AT_ONCE = 4 };

struct snapshot_order {
    /* Either a trace of its own, or the next part of the session's. */
    const char *path;
    const struct destination *part_of;

    pid_t client;                     /* whose descriptors a path such as /dev/stdout means */
    const struct destination *so_far; /* where a live archive is being written */
    const char *reason;               /* for the trace to state; may be NULL */
    bool quiet;
};

/* Gets the lines for the user, from the main loop. */
typedef void snapshot_handler(void *context, bool written, const char *lines);

/* Returns the pid of the writer, which may be killed until the handler is called; or -1. */
pid_t snapshot_take(struct provider_table *providers, const struct snapshot_order *order,
                    snapshot_handler *on_written, void *context);

#endif

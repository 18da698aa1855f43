/* Starts and stops a session, as Fuchsia's trace controller does: the same states, with the same
 * numbers, and the same errors. Clients of the socket and the program itself both come here. For
 * the main thread. */
#ifndef MANAGER_SESSION_CONTROLLER_H
#define MANAGER_SESSION_CONTROLLER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "protocol/fifo.h"
#include "support/session_state.h"

struct session;

enum { DEFAULT_START_TIMEOUT_MS = 5000 };

struct controller {
    enum session_state state;
    guint start_timeout_ms, start_timer;

    /* The outcome of the last stop that wrote its results, or of the end of the session. */
    char *results; /* lines for the user */
    bool results_failed;

    GQueue alerts; /* their names, oldest first */
    uint64_t alerts_lost;
    GHashTable *known_categories; /* the programs' own */

    unsigned numbered_snapshots, snapshots_declined;
    GPtrArray *snapshot_paths; /* of the numbered ones that were written */
    uint64_t last_snapshot_ns;

    bool has_started;        /* ever */
    uint64_t timed_triggers; /* a bit for each, by number, for which a span has been timed */

    /* Called at each change of state and each alert; may be NULL. */
    void (*on_state)(void *context);
    void (*on_alert)(void *context);
    void *context;
};

void controller_init(struct controller *controller);
void controller_clear(struct controller *controller);
void controller_enter(struct controller *controller, enum session_state state);

/* When it returns START_OK, each thread records from its next hook on. The state is STARTING for as
 * long as some process has joined and not yet started. `more_categories` may be NULL. */
enum session_start_error controller_start(struct session *session,
                                          enum buffer_disposition disposition,
                                          const char *more_categories);

/* When it returns STOP_OK, nothing more is recorded. With `write_results` the state is STOPPING
 * until the output has what was recorded, which is then forgotten. */
enum session_stop_error controller_stop(struct session *session, bool write_results);

/* Stops, and has the next session_update write the trace and end the session. */
void controller_terminate(struct session *session);

/* Finishes a start whose providers have all reported. */
void controller_update(struct session *session);

/* Queues the alert of a FIFO_ALERT packet. The flight recorder also takes a numbered snapshot. */
void controller_alert(struct session *session, const struct fifo_packet *packet);

/* Writes the next numbered snapshot beside the output, and states `reason` in it. Returns false if
 * the limits on the rate or number of snapshots forbid it. Either way it thaws the rings, so call
 * it before answering the process that froze them. */
bool controller_snapshot(struct session *session, const char *reason);

/* Adds one of a program's own categories to those that clients are told of. */
void controller_know_category(struct controller *controller, const char *name);

#endif

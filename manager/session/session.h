/* A session: one recording, its providers and its trace. A private session ends when its root
 * process and all traced descendants have ended. A named one has no root, and ends when told to.
 * For the main thread. */
#ifndef MANAGER_SESSION_SESSION_H
#define MANAGER_SESSION_SESSION_H

#include "manager/output/snapshot.h"
#include "manager/processes/provider_table.h"
#include "manager/processes/ring_sampler.h"
#include "manager/session/controller.h"
#include "protocol/rendezvous.h"

typedef void exit_message_handler(void *context, const char *lines, struct attend_result result);

struct session {
    struct settings settings;
    struct session_link link;
    GMainLoop *loop;
    GString *startup_messages; /* lines for the first to connect */
    struct controller controller;

    /* Only a named session has these. */
    const char *name;
    GStringChunk *texts; /* that its settings borrow */
    GArray *specs;       /* of struct provider_spec */
    bool is_detached, defers_transfer;

    /* NULL while the session is READY, or if it could not start; then `startup_messages` say
     * why. */
    struct arena *arena;
    struct recording *recording;
    struct provider_table *providers;
    struct destination *destination;
    struct ring_sampler *ring_sampler; /* NULL unless it is needed */

    struct {
        pid_t pid;
        char *program, *command;
        bool has_joined, has_ended, has_trace;
        int parent_fd; /* the connection of `fxtprof record`, while that waits; else 0 */
    } root;
    struct {
        pid_t client;         /* `fxtprof record --pid`; 0 if the root is not to be only observed */
        uint64_t duration_ns; /* 0 for no limit */
        struct process_info *root; /* NULL unless it is a program that proved unable to join */
        guint timer, client_watch;
    } observation;
    bool is_ending; /* it is to end even if processes still run */
    bool has_ended;
    bool ends_with_programs;  /* a named session that has had a signal */
    uint64_t first_signal_ns; /* of SIGTERM or SIGINT; else 0 */
    bool is_asked_to_end;     /* by a client, who will show the exit message */
    bool is_written;          /* the output has all that was recorded */
    bool rings_were_frozen;   /* at the last heartbeat */

    /* Whoever is waiting to show the exit message. */
    exit_message_handler *on_exit_message;
    void *exit_message_context;
    struct first_stderr *first_stderr; /* where it goes if nobody is */
};

/* Reads the settings from the environment. `command` is the root's arguments, or empty to read them
 * from the process. */
struct session *session_new(const struct session_link *link, pid_t root, char *const *command);

/* The same for a process that is running already, and is only observed; see observation.h. */
struct session *session_new_observing(const struct session_link *link, pid_t root, pid_t client,
                                      uint64_t duration_ns);

/* Makes a named session in the state READY. `name` must outlive it. */
struct session *session_new_named(const struct session_link *link, const char *name);

/* Takes a named session, whose settings are in place, to INITIALIZED. */
bool session_initialize(struct session *session, pid_t client, GError **error);

void session_free(struct session *session);

/* Gives the output its name, unless that would replace a trace with an empty one. */
bool session_publish(struct session *session, GError **error);

/* Brings the output of a live archive up to date. Returns NULL, or a line about the failure, for
 * g_free. */
char *session_flush_live(struct session *session);

/* Puts the trace so far in the output, where that can be replaced later. `on_saved` gets the
 * session as its context, and may be called at once. `reason` is as for a snapshot. */
void session_save(struct session *session, const char *reason, bool quiet,
                  snapshot_handler *on_saved);

/* Writes the trace and quits the loop if the session is over. Call it after anything that may end
 * the session. */
void session_update(struct session *session);

#endif

/* A session: one recording, its providers and its trace. A private one ends when its root process
 * and all the traced descendants of that have; a named one has no root, and ends when told to. For
 * the main thread. */
#ifndef MANAGER_SESSION_SESSION_H
#define MANAGER_SESSION_SESSION_H

#include "manager/output/destination.h"
#include "manager/processes/provider_table.h"
#include "manager/processes/ring_sampler.h"
#include "manager/session/controller.h"
#include "protocol/rendezvous.h"

/* Gets the exit message, and whether the manager is about to exit. */
typedef void exit_message_handler(void *context, const char *lines, bool session_ended);

struct session {
    struct settings settings;
    struct session_link link;
    GMainLoop *loop;
    GString *startup_messages; /* lines for the first to connect */
    struct controller controller;

    /* A named session's. */
    const char *name;
    GStringChunk *texts; /* that its settings borrow */
    GArray *specs;       /* of struct provider_spec */
    bool is_detached, defers_transfer;

    /* NULL while the session is READY, or if it could not start; then the greeting says why. */
    struct arena *arena;
    struct recording *recording;
    struct provider_table *providers;
    struct destination *destination;
    struct ring_sampler *ring_sampler; /* NULL unless it is needed */

    struct {
        pid_t pid;
        char *program, *command;
        bool has_joined, has_ended, has_trace;
    } root;
    bool is_ending; /* whatever still runs */
    bool has_ended;
    bool is_asked_to_end;   /* by a client, who will show the exit message */
    bool is_written;        /* the output has all that was recorded */
    bool rings_were_frozen; /* at the last heartbeat */

    /* Whoever is waiting to show the exit message. */
    exit_message_handler *on_exit_message;
    void *exit_message_context;
    struct first_stderr *first_stderr; /* where it goes if nobody is */
};

/* Reads the settings from the environment. `command` is the root's arguments, or empty to read them
 * from the process. */
struct session *session_new(const struct session_link *link, pid_t root, char *const *command);

/* One that is READY. The name is borrowed. */
struct session *session_new_named(const struct session_link *link, const char *name);

/* Takes a named session, whose settings are in place, to INITIALIZED. */
bool session_initialize(struct session *session, pid_t client, GError **error);

void session_free(struct session *session);

/* Writes the trace and quits the loop if the time has come. Call it after whatever may bring that.
 */
void session_update(struct session *session);

#endif

#include "manager/control/request_handlers.h"

#include <string.h>

#include "analysis/profile/profile_store.h"
#include "manager/control/configuration.h"
#include "manager/control/descriptions.h"
#include "manager/output/snapshot.h"

static void serve_start(const struct client_request *request)
{
    static const char *const DISPOSITIONS[] = {DISPOSITION_WORDS};
    const char *word = control_message_get(request->message, "disposition");
    size_t disposition = 0;

    while (word && disposition < G_N_ELEMENTS(DISPOSITIONS) &&
           strcmp(word, DISPOSITIONS[disposition]) != 0)
        disposition++;
    if (disposition == G_N_ELEMENTS(DISPOSITIONS)) {
        pending_request_reject(request->pending,
                               "the disposition must be retain, clear-nondurable or clear");
        return;
    }
    g_autofree char *problem = configuration_change_filters(request->session, request->message);
    if (problem) {
        pending_request_reject(request->pending, problem);
        return;
    }
    switch (controller_start(request->session, (enum buffer_disposition)disposition,
                             control_message_get(request->message, "categories"))) {
    case START_OK:
        deferred_replies_add(request->deferred, request->pending, AWAIT_START);
        break;
    case START_NOT_INITIALIZED:
        pending_request_fail_uninitialized(request->pending);
        break;
    case START_ALREADY_STARTED:
        pending_request_fail(request->pending, "ALREADY_STARTED", START_ALREADY_STARTED,
                             "the session has started already");
        break;
    case START_STOPPING:
        pending_request_fail(request->pending, "STOPPING", START_STOPPING,
                             "the session is still stopping");
        break;
    case START_TERMINATING:
        pending_request_fail_terminating(request->pending);
        break;
    }
}

static void serve_stop(const struct client_request *request)
{
    struct session *session = request->session;
    bool write_results = false;

    if (!configuration_parse_switch(control_message_get(request->message, "write_results"),
                                    &write_results)) {
        pending_request_reject(request->pending, "write_results must be on or off");
        return;
    }
    const enum session_stop_error error = controller_stop(session, write_results);
    if (error == STOP_NOT_INITIALIZED) {
        pending_request_fail_uninitialized(request->pending);
    } else if (error != STOP_OK) {
        pending_request_fail(request->pending, "NOT_STARTED", STOP_NOT_STARTED,
                             "the session is not recording");
    } else {
        describe_providers(request->client, session, true);
        deferred_replies_add(request->deferred, request->pending, AWAIT_STOP);
    }
}

static void serve_terminate(const struct client_request *request)
{
    struct session *session = request->session;

    session->is_asked_to_end = true;
    controller_terminate(session);
    describe_providers(request->client, session, true);
    deferred_replies_add(request->deferred, request->pending, AWAIT_END);
}

static void serve_snapshot(const struct client_request *request)
{
    const struct session *session = request->session;
    const char *path = control_message_get(request->message, "output");

    if (!path || !*path)
        pending_request_reject(request->pending, "a snapshot needs an output");
    else if (session->controller.state == SESSION_READY)
        pending_request_fail_uninitialized(request->pending);
    else if (session->controller.state == SESSION_TERMINATING)
        pending_request_fail_terminating(request->pending);
    else if (snapshots_in_progress() >= MAX_SNAPSHOTS_AT_ONCE)
        pending_request_fail(request->pending, "BUSY", 0, "too many snapshots are being written");
    else
        deferred_replies_add_snapshot(request->deferred, request->pending, path);
}

static void serve_watch_alert(const struct client_request *request)
{
    if (request->session->controller.state == SESSION_READY)
        pending_request_fail_uninitialized(request->pending);
    else
        deferred_replies_add(request->deferred, request->pending, AWAIT_ALERT);
}

static void serve_status(const struct client_request *request)
{
    pending_request_reply(
        request->pending,
        describe_session(pending_request_new_ok(request->pending), request->session));
}

static void serve_providers(const struct client_request *request)
{
    describe_providers(request->client, request->session, false);
    pending_request_succeed(request->pending, request->session->controller.state, NULL);
}

static void serve_categories(const struct client_request *request)
{
    describe_categories(request->client, request->session);
    pending_request_succeed(request->pending, request->session->controller.state, NULL);
}

static void serve_recent(const struct client_request *request)
{
    struct session *session = request->session;

    if (!session->providers) {
        pending_request_fail_uninitialized(request->pending);
        return;
    }
    struct profile *profile = recent_profile_read(request->recent, session->providers);
    g_autoptr(GByteArray) bytes = profile_encode(profile);
    profile_free(profile);
    client_send_data(request->client, "profile", bytes);
    serve_status(request);
}

static const struct request_type {
    const char *word;
    control_handler *serve;
    const char *keys[8]; /* the fields that it takes, ended by NULL */
} REQUEST_TYPES[] = {
    {"start",
     serve_start,
     {"id", "disposition", "categories", "only", "exclude", "depth", "min_duration"}},
    {"stop", serve_stop, {"id", "write_results"}},
    {"terminate", serve_terminate, {"id"}},
    {"snapshot", serve_snapshot, {"id", "output"}},
    {"watch_alert", serve_watch_alert, {"id"}},
    {"status", serve_status, {"id"}},
    {"providers", serve_providers, {"id"}},
    {"categories", serve_categories, {"id"}},
    {"recent", serve_recent, {"id"}},
};

control_handler *control_handler_for(const struct control_message *message)
{
    for (size_t i = 0; i < G_N_ELEMENTS(REQUEST_TYPES); i++) {
        const struct request_type *type = &REQUEST_TYPES[i];
        bool fits = strcmp(type->word, message->word) == 0;
        for (guint field = 0; fits && field < message->fields->len; field++)
            fits = g_strv_contains(type->keys, control_message_field(message, field)->key);
        if (fits)
            return type->serve;
    }
    return NULL;
}

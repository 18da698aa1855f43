#include "manager/control/control_server.h"

#include <unistd.h>

#include "manager/control/configuration.h"
#include "manager/control/descriptions.h"
#include "manager/control/request_handlers.h"

enum {
    MAX_CLIENTS = 512,
    MAX_PENDING_REQUESTS = 1024, /* for each client */
    IDLE_TIMEOUT_SECONDS = 60,   /* after this, a manager that is READY and has no client exits */
};

struct control_server {
    struct session *session;
    GHashTable *clients;  /* from each struct client to its struct recent_profile */
    struct client *owner; /* the session ends when it disconnects; NULL if there is none */
    struct deferred_replies *deferred;
    guint idle_timer;
};

static void on_alert(void *context)
{
    struct control_server *server = context;

    deferred_replies_update(server->deferred);
}

static void announce_state(const struct control_server *server, struct client *client)
{
    client_send(client,
                describe_state(control_message_new("event"), server->session->controller.state));
}

static void on_state(void *context)
{
    struct control_server *server = context;
    g_autoptr(GList) clients = g_hash_table_get_keys(server->clients);

    for (const GList *next = clients; next; next = next->next)
        announce_state(server, next->data);
    deferred_replies_update(server->deferred);
}

static void serve_initialize(struct control_server *server, const struct client_request *request)
{
    struct session *session = server->session;
    g_autoptr(GError) error = NULL;

    if (session->controller.state != SESSION_READY || !session->name) {
        pending_request_reject(request->pending, "the session has been initialized already");
        return;
    }
    g_autofree char *problem = configuration_apply(session, request->message);
    if (problem || !session_initialize(session, client_pid(request->client), &error)) {
        /* A bad request has changed nothing, so another client may still try. */
        session->is_ending = !problem || g_hash_table_size(server->clients) == 1;
        pending_request_reject(request->pending, problem ? problem : error->message);
        return;
    }
    server->owner = session->is_detached ? NULL : request->client;
    struct control_message *reply =
        describe_session(pending_request_new_ok(request->pending), session);
    if (session->startup_messages->len > 0)
        control_message_add_text(reply, "message", session->startup_messages->str);
    g_string_truncate(session->startup_messages, 0);
    pending_request_reply(request->pending, reply);
}

static void on_message(void *context, struct client *client, const struct control_message *message)
{
    struct control_server *server = context;
    control_handler *serve = message ? control_handler_for(message) : NULL;
    const bool is_known = serve || (message && g_str_equal(message->word, "initialize"));
    struct pending_request *pending =
        pending_request_new(client, is_known ? message->word : NULL,
                            message ? control_message_get(message, "id") : NULL);
    const struct client_request request = {
        server->session, server->deferred, client,
        message,         pending,          g_hash_table_lookup(server->clients, client)};

    if (client_count_pending(client, 0) > MAX_PENDING_REQUESTS)
        pending_request_reject(pending, "too many requests are open");
    else if (!is_known)
        pending_request_reject(pending, message ? "unknown request or field"
                                                : "the line is malformed or too long");
    else if (server->session->has_ended)
        pending_request_fail_terminating(pending);
    else if (serve)
        serve(&request);
    else
        serve_initialize(server, &request);
    session_update(server->session);
}

static gboolean end_if_idle(void *context)
{
    struct control_server *server = context;

    if (server->session->controller.state != SESSION_READY) {
        server->idle_timer = 0;
        return G_SOURCE_REMOVE;
    }
    server->session->is_ending |= g_hash_table_size(server->clients) == 0;
    return G_SOURCE_CONTINUE;
}

static void on_disconnect(void *context, struct client *client)
{
    struct control_server *server = context;
    const bool is_owner = client == server->owner;

    deferred_replies_drop_client(server->deferred, client);
    g_hash_table_remove(server->clients, client);
    client_free(client);
    if (is_owner) {
        server->owner = NULL;
        controller_terminate(server->session);
        session_update(server->session);
    }
}

void control_server_add_client(struct control_server *server, int fd, pid_t pid, const char *input,
                               size_t size)
{
    static const struct client_handlers HANDLERS = {on_message, on_disconnect};

    if (g_hash_table_size(server->clients) >= MAX_CLIENTS) {
        close(fd);
        return;
    }
    struct client *client = client_new(fd, pid, input, size, &HANDLERS, server);
    g_hash_table_insert(server->clients, client, recent_profile_new());
    announce_state(server, client);
    client_serve(client);
}

struct control_server *control_server_new(struct session *session)
{
    struct control_server *server = g_new(struct control_server, 1);

    *server = (struct control_server){
        .session = session,
        .clients = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)recent_profile_free),
        .deferred = deferred_replies_new(session)};
    server->idle_timer = g_timeout_add_seconds(IDLE_TIMEOUT_SECONDS, end_if_idle, server);
    session->controller.on_state = on_state;
    session->controller.on_alert = on_alert;
    session->controller.context = server;
    return server;
}

void control_server_free(struct control_server *server)
{
    struct controller *controller = &server->session->controller;
    g_autoptr(GList) clients = g_hash_table_get_keys(server->clients);

    controller_enter(controller, SESSION_READY);
    controller->on_state = controller->on_alert = NULL;
    for (const GList *next = clients; next; next = next->next)
        client_free(next->data);
    g_clear_handle_id(&server->idle_timer, g_source_remove);
    deferred_replies_free(server->deferred);
    g_hash_table_unref(server->clients);
    g_free(server);
}

#include "manager/control/control_server.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "manager/control/configuration.h"
#include "manager/control/descriptions.h"
#include "manager/output/snapshot.h"
#include "manager/processes/provider_control.h"
#include "protocol/categories.h"

enum {
    MAX_CLIENTS = 512,
    MAX_OPEN_REQUESTS = 1024, /* of one client */
    MAX_ID_BYTES = 64,
    IDLE_TIMEOUT_SECONDS = 60,     /* a manager that is READY and has no client then ends */
    SNAPSHOT_TIMEOUT_SECONDS = 60, /* a snapshot that takes longer is going to a stalled pipe */
};

/* What an open request is waiting for. */
enum wait { FOR_START, FOR_STOP, FOR_END, FOR_ALERT, FOR_SNAPSHOT, WAITS };

struct control_server {
    struct session *session;
    GHashTable *clients;  /* each to its number of open requests */
    struct client *owner; /* the session ends with its connection */
    GQueue waiting[WAITS];
    guint idle_timer;
};

/* A request that has yet to be answered. */
struct pending_request {
    struct control_server *server;
    struct client *client; /* NULL once it has gone */
    char *word, *id;
    pid_t writer; /* of its snapshot */
    guint timer;
};

static guint count_open(struct control_server *server, struct client *client, int change)
{
    const int count = GPOINTER_TO_INT(g_hash_table_lookup(server->clients, client)) + change;

    g_hash_table_insert(server->clients, client, GINT_TO_POINTER(count));
    return (guint)count;
}

static struct control_message *answer_to(const struct pending_request *pending, const char *word)
{
    return control_message_add_text(
        control_message_add_text(control_message_new(word), "request", pending->word), "id",
        pending->id);
}

/* Takes over both. */
static void pending_request_reply(struct pending_request *pending, struct control_message *answer)
{
    if (pending->client) {
        count_open(pending->server, pending->client, -1);
        client_send(pending->client, answer);
    } else {
        control_message_free(answer);
    }
    g_clear_handle_id(&pending->timer, g_source_remove);
    g_free(pending->word);
    g_free(pending->id);
    g_free(pending);
}

static void succeed(struct pending_request *pending, const char *lines)
{
    struct control_message *answer =
        describe_state(answer_to(pending, "ok"), pending->server->session->controller.state);

    pending_request_reply(
        pending, control_message_add_text(answer, "message", lines && *lines ? lines : NULL));
}

/* The code is Fuchsia's, where it has one for the error, and otherwise 0. */
static void fail(struct pending_request *pending, const char *name, unsigned code, const char *text)
{
    struct control_message *answer =
        control_message_add_text(answer_to(pending, "error"), "error", name);

    pending_request_reply(pending,
                          control_message_add_text(control_message_add_number(answer, "code", code),
                                                   "message", text));
}

static void reject(struct pending_request *pending, const char *text)
{
    struct client *client = pending->client;

    fail(pending, "BAD_REQUEST", 0, text);
    client_hang_up(client);
}

static void fail_uninitialized(struct pending_request *pending)
{
    fail(pending, "NOT_INITIALIZED", START_NOT_INITIALIZED, "the session has not been initialized");
}

static void fail_terminating(struct pending_request *pending)
{
    fail(pending, "TERMINATING", START_TERMINATING, "the session is being terminated");
}

static void settle_start(struct pending_request *pending)
{
    const struct session *session = pending->server->session;
    struct control_message *answer =
        describe_state(answer_to(pending, "ok"), session->controller.state);

    pending_request_reply(
        pending, control_message_add_number(answer, "providers_late",
                                            provider_control_count_expected(session->providers)));
}

static void settle_stop(struct pending_request *pending)
{
    const struct controller *controller = &pending->server->session->controller;

    if (controller->state != SESSION_STOPPED)
        fail(pending, "ABORTED", STOP_ABORTED, "the session was terminated meanwhile");
    else if (controller->results_failed)
        fail(pending, "ABORTED", STOP_ABORTED, controller->results);
    else
        succeed(pending, controller->results);
}

static void settle_end(struct pending_request *pending)
{
    const struct controller *controller = &pending->server->session->controller;

    if (controller->results_failed)
        fail(pending, "ABORTED", STOP_ABORTED, controller->results);
    else
        succeed(pending, controller->results);
}

static void settle_all(struct control_server *server, enum wait wait,
                       void (*settle)(struct pending_request *pending))
{
    while (server->waiting[wait].length > 0)
        settle(g_queue_pop_head(&server->waiting[wait]));
}

static void settle_what_is_due(struct control_server *server)
{
    struct controller *controller = &server->session->controller;

    while (server->waiting[FOR_ALERT].length > 0 && controller->alerts.length > 0) {
        struct pending_request *pending = g_queue_pop_head(&server->waiting[FOR_ALERT]);
        g_autofree char *name = g_queue_pop_head(&controller->alerts);
        pending_request_reply(pending,
                              control_message_add_text(answer_to(pending, "ok"), "alert", name));
    }
    if (controller->state != SESSION_STARTING)
        settle_all(server, FOR_START, settle_start);
    if (controller->state != SESSION_STOPPING)
        settle_all(server, FOR_STOP, settle_stop);
    if (controller->state == SESSION_READY) {
        settle_all(server, FOR_ALERT, fail_terminating);
        settle_all(server, FOR_END, settle_end);
    }
}

static void keep_waiting(struct pending_request *pending, enum wait wait)
{
    g_queue_push_tail(&pending->server->waiting[wait], pending);
    settle_what_is_due(pending->server);
}

static void on_alert(void *server)
{
    settle_what_is_due(server);
}

static void announce_state(void *client, void *open_requests, void *session)
{
    (void)open_requests;
    client_send(client, describe_state(control_message_new("event"),
                                       ((struct session *)session)->controller.state));
}

static void on_state(void *context)
{
    struct control_server *server = context;

    g_hash_table_foreach(server->clients, announce_state, server->session);
    settle_what_is_due(server);
}

static void serve_initialize(struct pending_request *pending, const struct control_message *request)
{
    struct control_server *server = pending->server;
    struct session *session = server->session;
    g_autoptr(GError) error = NULL;

    if (session->controller.state != SESSION_READY || !session->name) {
        reject(pending, "the session has been initialized already");
        return;
    }
    g_autofree char *problem = configuration_apply(session, request);
    if (problem || !session_initialize(session, pending->client->pid, &error)) {
        session->is_ending = !problem || g_hash_table_size(server->clients) == 1;
        reject(pending, problem ? problem : error->message);
        return;
    }
    server->owner = session->is_detached ? NULL : pending->client;
    pending_request_reply(
        pending, control_message_add_text(
                     describe_session(answer_to(pending, "ok"), session), "message",
                     session->startup_messages->len ? session->startup_messages->str : NULL));
    g_string_truncate(session->startup_messages, 0);
}

static void serve_start(struct pending_request *pending, const struct control_message *request)
{
    static const char *const DISPOSITIONS[] = {DISPOSITION_WORDS};
    const char *word = control_message_get(request, "disposition");
    size_t disposition = 0;

    while (word && disposition < G_N_ELEMENTS(DISPOSITIONS) &&
           strcmp(word, DISPOSITIONS[disposition]) != 0)
        disposition++;
    if (disposition == G_N_ELEMENTS(DISPOSITIONS)) {
        reject(pending, "the disposition must be retain, clear-nondurable or clear");
        return;
    }
    g_autofree char *problem = configuration_change_filters(pending->server->session, request);
    if (problem) {
        reject(pending, problem);
        return;
    }
    switch (controller_start(pending->server->session, (enum buffer_disposition)disposition,
                             control_message_get(request, "categories"))) {
    case START_OK:
        keep_waiting(pending, FOR_START);
        break;
    case START_NOT_INITIALIZED:
        fail_uninitialized(pending);
        break;
    case START_ALREADY_STARTED:
        fail(pending, "ALREADY_STARTED", START_ALREADY_STARTED, "the session has started already");
        break;
    case START_STOPPING:
        fail(pending, "STOPPING", START_STOPPING, "the session is still stopping");
        break;
    case START_TERMINATING:
        fail_terminating(pending);
        break;
    }
}

static void serve_stop(struct pending_request *pending, const struct control_message *request)
{
    struct session *session = pending->server->session;
    bool write_results = false;

    if (!configuration_parse_switch(control_message_get(request, "write_results"),
                                    &write_results)) {
        reject(pending, "write_results must be on or off");
        return;
    }
    const enum session_stop_error error = controller_stop(session, write_results);
    if (error == STOP_NOT_INITIALIZED) {
        fail_uninitialized(pending);
    } else if (error != STOP_OK) {
        fail(pending, "NOT_STARTED", STOP_NOT_STARTED, "the session is not recording");
    } else {
        describe_providers(pending->client, session, true);
        keep_waiting(pending, FOR_STOP);
    }
}

static void serve_terminate(struct pending_request *pending, const struct control_message *request)
{
    struct session *session = pending->server->session;

    (void)request;
    session->is_asked_to_end = true;
    controller_terminate(session);
    describe_providers(pending->client, session, true);
    keep_waiting(pending, FOR_END);
}

static void on_snapshot(void *context, bool written, const char *lines)
{
    struct pending_request *pending = context;
    struct session *session = pending->server->session;

    g_queue_remove(&pending->server->waiting[FOR_SNAPSHOT], pending);
    if (written)
        succeed(pending, lines);
    else
        fail(pending, "ABORTED", STOP_ABORTED, lines);
    session->snapshots--;
    session_update(session);
}

static gboolean cancel_snapshot(void *pointer)
{
    struct pending_request *pending = pointer;

    g_clear_handle_id(&pending->timer, g_source_remove);
    if (pending->writer > 0)
        kill(pending->writer, SIGKILL);
    return G_SOURCE_REMOVE;
}

static void serve_snapshot(struct pending_request *pending, const struct control_message *request)
{
    struct session *session = pending->server->session;
    const struct snapshot_order order = {.path = control_message_get(request, "output"),
                                         .client = pending->client->pid,
                                         .so_far = session->destination,
                                         .reason = "a client's request"};

    if (!order.path || !*order.path) {
        reject(pending, "a snapshot needs an output");
    } else if (session->controller.state == SESSION_READY) {
        fail_uninitialized(pending);
    } else if (session->controller.state == SESSION_TERMINATING) {
        fail_terminating(pending);
    } else if (session->snapshots >= MAX_SNAPSHOTS_AT_ONCE) {
        fail(pending, "BUSY", 0, "too many snapshots are being written");
    } else {
        session->snapshots++;
        pending->writer = snapshot_take(session->providers, &order, on_snapshot, pending);
        pending->timer = g_timeout_add_seconds(SNAPSHOT_TIMEOUT_SECONDS, cancel_snapshot, pending);
        keep_waiting(pending, FOR_SNAPSHOT);
    }
}

static void serve_watch_alert(struct pending_request *pending,
                              const struct control_message *request)
{
    (void)request;
    if (pending->server->session->controller.state == SESSION_READY)
        fail_uninitialized(pending);
    else
        keep_waiting(pending, FOR_ALERT);
}

static void serve_status(struct pending_request *pending, const struct control_message *request)
{
    (void)request;
    pending_request_reply(pending,
                          describe_session(answer_to(pending, "ok"), pending->server->session));
}

static void serve_providers(struct pending_request *pending, const struct control_message *request)
{
    (void)request;
    describe_providers(pending->client, pending->server->session, false);
    succeed(pending, NULL);
}

static void serve_categories(struct pending_request *pending, const struct control_message *request)
{
    (void)request;
    describe_categories(pending->client, pending->server->session);
    succeed(pending, NULL);
}

static const struct service {
    const char *word;
    void (*serve)(struct pending_request *pending, const struct control_message *request);
    const char *keys[8]; /* that it takes, then NULL; with none, it checks them itself */
} SERVICES[] = {
    {"initialize", serve_initialize},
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
};

/* NULL for an unknown word, or a field that does not go with it. */
static const struct service *find_service(const struct control_message *request)
{
    for (const struct service *service = SERVICES; service < SERVICES + G_N_ELEMENTS(SERVICES);
         service++) {
        bool fits = strcmp(service->word, request->word) == 0;
        for (guint i = 0; fits && service->keys[0] && i < request->fields->len; i++)
            fits = g_strv_contains(service->keys, control_message_field(request, i)->key);
        if (fits)
            return service;
    }
    return NULL;
}

static void on_message(void *context, struct client *client, const struct control_message *request)
{
    struct control_server *server = context;
    const struct service *service = request ? find_service(request) : NULL;
    struct pending_request *pending = g_new(struct pending_request, 1);

    *pending = (struct pending_request){
        server, client, service ? g_strdup(service->word) : NULL,
        request ? g_strndup(control_message_get(request, "id"), MAX_ID_BYTES) : NULL};
    if (count_open(server, client, 1) > MAX_OPEN_REQUESTS)
        reject(pending, "too many requests are open");
    else if (!service)
        reject(pending, request ? "unknown request or field" : "the line is malformed or too long");
    else if (server->session->has_ended)
        fail_terminating(pending);
    else
        service->serve(pending, request);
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

static void drop_requests(struct control_server *server, const struct client *client,
                          enum wait wait)
{
    g_autoptr(GList) all = g_list_copy(server->waiting[wait].head);

    for (const GList *next = all; next; next = next->next) {
        struct pending_request *pending = next->data;
        if (pending->client != client)
            continue;
        pending->client = NULL;
        if (wait == FOR_SNAPSHOT) {
            cancel_snapshot(pending);
        } else {
            g_queue_remove(&server->waiting[wait], pending);
            succeed(pending, NULL);
        }
    }
}

static void on_disconnect(void *context, struct client *client)
{
    struct control_server *server = context;
    const bool is_owner = client == server->owner;

    for (enum wait wait = 0; wait < WAITS; wait++)
        drop_requests(server, client, wait);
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
    count_open(server, client, 0);
    announce_state(client, NULL, server->session);
    client_serve(client);
}

struct control_server *control_server_new(struct session *session)
{
    struct control_server *server = g_new(struct control_server, 1);

    *server = (struct control_server){session, g_hash_table_new(NULL, NULL)};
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
    g_hash_table_unref(server->clients);
    g_free(server);
}

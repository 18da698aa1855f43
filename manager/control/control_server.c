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
    VACANCY_SECONDS = 60,  /* a manager that is READY and has no client then ends */
    SNAPSHOT_SECONDS = 60, /* a snapshot that takes longer is going to a stalled pipe */
};

/* What an open request is waiting for. */
enum wait { FOR_START, FOR_STOP, FOR_END, FOR_ALERT, FOR_SNAPSHOT, WAITS };

struct desk {
    struct session *session;
    GHashTable *clients;  /* each to its number of open requests */
    struct client *owner; /* the session ends with its connection */
    GQueue waiting[WAITS];
    guint vacancy_timer;
};

/* A request that has yet to be answered. */
struct ticket {
    struct desk *desk;
    struct client *client; /* NULL once it has gone */
    char *word, *id;
    pid_t writer; /* of its snapshot */
    guint timer;
};

static guint count_open(struct desk *desk, struct client *client, int change)
{
    const int count = GPOINTER_TO_INT(g_hash_table_lookup(desk->clients, client)) + change;

    g_hash_table_insert(desk->clients, client, GINT_TO_POINTER(count));
    return (guint)count;
}

static struct control_message *answer_to(const struct ticket *ticket, const char *word)
{
    return control_message_add_text(
        control_message_add_text(control_message_new(word), "request", ticket->word), "id",
        ticket->id);
}

/* Takes over both. */
static void close_ticket(struct ticket *ticket, struct control_message *answer)
{
    if (ticket->client) {
        count_open(ticket->desk, ticket->client, -1);
        client_send(ticket->client, answer);
    } else {
        control_message_free(answer);
    }
    g_clear_handle_id(&ticket->timer, g_source_remove);
    g_free(ticket->word);
    g_free(ticket->id);
    g_free(ticket);
}

static void succeed(struct ticket *ticket, const char *lines)
{
    struct control_message *answer =
        describe_state(answer_to(ticket, "ok"), ticket->desk->session->controller.state);

    close_ticket(ticket,
                 control_message_add_text(answer, "message", lines && *lines ? lines : NULL));
}

/* The code is Fuchsia's, where it has one for the error, and otherwise 0. */
static void fail(struct ticket *ticket, const char *name, unsigned code, const char *text)
{
    struct control_message *answer =
        control_message_add_text(answer_to(ticket, "error"), "error", name);

    close_ticket(ticket, control_message_add_text(control_message_add_number(answer, "code", code),
                                                  "message", text));
}

static void reject(struct ticket *ticket, const char *text)
{
    struct client *client = ticket->client;

    fail(ticket, "BAD_REQUEST", 0, text);
    client_hang_up(client);
}

static void fail_uninitialized(struct ticket *ticket)
{
    fail(ticket, "NOT_INITIALIZED", START_NOT_INITIALIZED, "the session has not been initialized");
}

static void fail_terminating(struct ticket *ticket)
{
    fail(ticket, "TERMINATING", START_TERMINATING, "the session is being terminated");
}

static void settle_start(struct ticket *ticket)
{
    const struct session *session = ticket->desk->session;
    struct control_message *answer =
        describe_state(answer_to(ticket, "ok"), session->controller.state);

    close_ticket(ticket,
                 control_message_add_number(answer, "providers_late",
                                            provider_control_count_expected(session->providers)));
}

static void settle_stop(struct ticket *ticket)
{
    const struct controller *controller = &ticket->desk->session->controller;

    if (controller->state != SESSION_STOPPED)
        fail(ticket, "ABORTED", STOP_ABORTED, "the session was terminated meanwhile");
    else if (controller->results_failed)
        fail(ticket, "ABORTED", STOP_ABORTED, controller->results);
    else
        succeed(ticket, controller->results);
}

static void settle_end(struct ticket *ticket)
{
    const struct controller *controller = &ticket->desk->session->controller;

    if (controller->results_failed)
        fail(ticket, "ABORTED", STOP_ABORTED, controller->results);
    else
        succeed(ticket, controller->results);
}

static void settle_all(struct desk *desk, enum wait wait, void (*settle)(struct ticket *ticket))
{
    while (desk->waiting[wait].length > 0)
        settle(g_queue_pop_head(&desk->waiting[wait]));
}

static void settle_what_is_due(struct desk *desk)
{
    struct controller *controller = &desk->session->controller;

    while (desk->waiting[FOR_ALERT].length > 0 && controller->alerts.length > 0) {
        struct ticket *ticket = g_queue_pop_head(&desk->waiting[FOR_ALERT]);
        g_autofree char *name = g_queue_pop_head(&controller->alerts);
        close_ticket(ticket, control_message_add_text(answer_to(ticket, "ok"), "alert", name));
    }
    if (controller->state != SESSION_STARTING)
        settle_all(desk, FOR_START, settle_start);
    if (controller->state != SESSION_STOPPING)
        settle_all(desk, FOR_STOP, settle_stop);
    if (controller->state == SESSION_READY) {
        settle_all(desk, FOR_ALERT, fail_terminating);
        settle_all(desk, FOR_END, settle_end);
    }
}

static void keep_waiting(struct ticket *ticket, enum wait wait)
{
    g_queue_push_tail(&ticket->desk->waiting[wait], ticket);
    settle_what_is_due(ticket->desk);
}

static void on_alert(void *desk)
{
    settle_what_is_due(desk);
}

static void announce_state(void *client, void *open_requests, void *session)
{
    (void)open_requests;
    client_send(client, describe_state(control_message_new("event"),
                                       ((struct session *)session)->controller.state));
}

static void on_state(void *context)
{
    struct desk *desk = context;

    g_hash_table_foreach(desk->clients, announce_state, desk->session);
    settle_what_is_due(desk);
}

static void serve_initialize(struct ticket *ticket, const struct control_message *request)
{
    struct desk *desk = ticket->desk;
    struct session *session = desk->session;
    g_autoptr(GError) error = NULL;

    if (session->controller.state != SESSION_READY || !session->name) {
        reject(ticket, "the session has been initialized already");
        return;
    }
    g_autofree char *problem = configuration_apply(session, request);
    if (problem || !session_initialize(session, ticket->client->pid, &error)) {
        session->is_ending = !problem || g_hash_table_size(desk->clients) == 1;
        reject(ticket, problem ? problem : error->message);
        return;
    }
    desk->owner = session->is_detached ? NULL : ticket->client;
    close_ticket(ticket,
                 control_message_add_text(
                     describe_session(answer_to(ticket, "ok"), session), "message",
                     session->startup_messages->len ? session->startup_messages->str : NULL));
    g_string_truncate(session->startup_messages, 0);
}

static void serve_start(struct ticket *ticket, const struct control_message *request)
{
    static const char *const DISPOSITIONS[] = {DISPOSITION_WORDS};
    const char *word = control_message_get(request, "disposition");
    size_t disposition = 0;

    while (word && disposition < G_N_ELEMENTS(DISPOSITIONS) &&
           strcmp(word, DISPOSITIONS[disposition]) != 0)
        disposition++;
    if (disposition == G_N_ELEMENTS(DISPOSITIONS)) {
        reject(ticket, "the disposition must be retain, clear-nondurable or clear");
        return;
    }
    g_autofree char *problem = configuration_change_filters(ticket->desk->session, request);
    if (problem) {
        reject(ticket, problem);
        return;
    }
    switch (controller_start(ticket->desk->session, (enum buffer_disposition)disposition,
                             control_message_get(request, "categories"))) {
    case START_OK:
        keep_waiting(ticket, FOR_START);
        break;
    case START_NOT_INITIALIZED:
        fail_uninitialized(ticket);
        break;
    case START_ALREADY_STARTED:
        fail(ticket, "ALREADY_STARTED", START_ALREADY_STARTED, "the session has started already");
        break;
    case START_STOPPING:
        fail(ticket, "STOPPING", START_STOPPING, "the session is still stopping");
        break;
    case START_TERMINATING:
        fail_terminating(ticket);
        break;
    }
}

static void serve_stop(struct ticket *ticket, const struct control_message *request)
{
    struct session *session = ticket->desk->session;
    bool write_results = false;

    if (!configuration_parse_switch(control_message_get(request, "write_results"),
                                    &write_results)) {
        reject(ticket, "write_results must be on or off");
        return;
    }
    const enum session_stop_error error = controller_stop(session, write_results);
    if (error == STOP_NOT_INITIALIZED) {
        fail_uninitialized(ticket);
    } else if (error != STOP_OK) {
        fail(ticket, "NOT_STARTED", STOP_NOT_STARTED, "the session is not recording");
    } else {
        describe_providers(ticket->client, session, true);
        keep_waiting(ticket, FOR_STOP);
    }
}

static void serve_terminate(struct ticket *ticket, const struct control_message *request)
{
    struct session *session = ticket->desk->session;

    (void)request;
    session->is_asked_to_end = true;
    controller_terminate(session);
    describe_providers(ticket->client, session, true);
    keep_waiting(ticket, FOR_END);
}

static void on_snapshot(void *context, bool written, const char *lines)
{
    struct ticket *ticket = context;
    struct session *session = ticket->desk->session;

    g_queue_remove(&ticket->desk->waiting[FOR_SNAPSHOT], ticket);
    if (written)
        succeed(ticket, lines);
    else
        fail(ticket, "ABORTED", STOP_ABORTED, lines);
    session->snapshots--;
    session_update(session);
}

static gboolean cancel_snapshot(void *pointer)
{
    struct ticket *ticket = pointer;

    g_clear_handle_id(&ticket->timer, g_source_remove);
    if (ticket->writer > 0)
        kill(ticket->writer, SIGKILL);
    return G_SOURCE_REMOVE;
}

static void serve_snapshot(struct ticket *ticket, const struct control_message *request)
{
    struct session *session = ticket->desk->session;
    const struct snapshot_order order = {.path = control_message_get(request, "output"),
                                         .client = ticket->client->pid,
                                         .so_far = session->destination,
                                         .reason = "a client's request"};

    if (!order.path || !*order.path) {
        reject(ticket, "a snapshot needs an output");
    } else if (session->controller.state == SESSION_READY) {
        fail_uninitialized(ticket);
    } else if (session->controller.state == SESSION_TERMINATING) {
        fail_terminating(ticket);
    } else if (session->snapshots >= MAX_SNAPSHOTS_AT_ONCE) {
        fail(ticket, "BUSY", 0, "too many snapshots are being written");
    } else {
        session->snapshots++;
        ticket->writer = snapshot_take(session->providers, &order, on_snapshot, ticket);
        ticket->timer = g_timeout_add_seconds(SNAPSHOT_SECONDS, cancel_snapshot, ticket);
        keep_waiting(ticket, FOR_SNAPSHOT);
    }
}

static void serve_watch_alert(struct ticket *ticket, const struct control_message *request)
{
    (void)request;
    if (ticket->desk->session->controller.state == SESSION_READY)
        fail_uninitialized(ticket);
    else
        keep_waiting(ticket, FOR_ALERT);
}

static void serve_status(struct ticket *ticket, const struct control_message *request)
{
    (void)request;
    close_ticket(ticket, describe_session(answer_to(ticket, "ok"), ticket->desk->session));
}

static void serve_providers(struct ticket *ticket, const struct control_message *request)
{
    (void)request;
    describe_providers(ticket->client, ticket->desk->session, false);
    succeed(ticket, NULL);
}

static void serve_categories(struct ticket *ticket, const struct control_message *request)
{
    (void)request;
    describe_categories(ticket->client, ticket->desk->session);
    succeed(ticket, NULL);
}

static const struct service {
    const char *word;
    void (*serve)(struct ticket *ticket, const struct control_message *request);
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
    struct desk *desk = context;
    const struct service *service = request ? find_service(request) : NULL;
    struct ticket *ticket = g_new(struct ticket, 1);

    *ticket = (struct ticket){desk, client, service ? g_strdup(service->word) : NULL,
                              request ? g_strndup(control_message_get(request, "id"), MAX_ID_BYTES)
                                      : NULL};
    if (count_open(desk, client, 1) > MAX_OPEN_REQUESTS)
        reject(ticket, "too many requests are open");
    else if (!service)
        reject(ticket, request ? "unknown request or field" : "the line is malformed or too long");
    else if (desk->session->has_ended)
        fail_terminating(ticket);
    else
        service->serve(ticket, request);
    session_update(desk->session);
}

static gboolean end_if_vacant(void *context)
{
    struct desk *desk = context;

    if (desk->session->controller.state != SESSION_READY) {
        desk->vacancy_timer = 0;
        return G_SOURCE_REMOVE;
    }
    desk->session->is_ending |= g_hash_table_size(desk->clients) == 0;
    return G_SOURCE_CONTINUE;
}

static void drop_tickets(struct desk *desk, const struct client *client, enum wait wait)
{
    g_autoptr(GList) all = g_list_copy(desk->waiting[wait].head);

    for (const GList *next = all; next; next = next->next) {
        struct ticket *ticket = next->data;
        if (ticket->client != client)
            continue;
        ticket->client = NULL;
        if (wait == FOR_SNAPSHOT) {
            cancel_snapshot(ticket);
        } else {
            g_queue_remove(&desk->waiting[wait], ticket);
            succeed(ticket, NULL);
        }
    }
}

static void on_gone(void *context, struct client *client)
{
    struct desk *desk = context;
    const bool is_owner = client == desk->owner;

    for (enum wait wait = 0; wait < WAITS; wait++)
        drop_tickets(desk, client, wait);
    g_hash_table_remove(desk->clients, client);
    client_free(client);
    if (is_owner) {
        desk->owner = NULL;
        controller_terminate(desk->session);
        session_update(desk->session);
    }
}

void desk_admit(struct desk *desk, int fd, pid_t pid, const char *input, size_t size)
{
    static const struct client_handlers HANDLERS = {on_message, on_gone};

    if (g_hash_table_size(desk->clients) >= MAX_CLIENTS) {
        close(fd);
        return;
    }
    struct client *client = client_new(fd, pid, input, size, &HANDLERS, desk);
    count_open(desk, client, 0);
    announce_state(client, NULL, desk->session);
    client_serve(client);
}

struct desk *desk_new(struct session *session)
{
    struct desk *desk = g_new(struct desk, 1);

    *desk = (struct desk){session, g_hash_table_new(NULL, NULL)};
    desk->vacancy_timer = g_timeout_add_seconds(VACANCY_SECONDS, end_if_vacant, desk);
    session->controller.on_state = on_state;
    session->controller.on_alert = on_alert;
    session->controller.context = desk;
    return desk;
}

void desk_free(struct desk *desk)
{
    struct controller *controller = &desk->session->controller;
    g_autoptr(GList) clients = g_hash_table_get_keys(desk->clients);

    controller_enter(controller, SESSION_READY);
    controller->on_state = controller->on_alert = NULL;
    for (const GList *next = clients; next; next = next->next)
        client_free(next->data);
    g_clear_handle_id(&desk->vacancy_timer, g_source_remove);
    g_hash_table_unref(desk->clients);
    g_free(desk);
}

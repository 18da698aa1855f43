#include "manager/control/deferred_replies.h"

#include <signal.h>

#include "manager/control/descriptions.h"
#include "manager/output/snapshot.h"
#include "manager/processes/provider_control.h"
#include "manager/session/setting_warnings.h"

/* A snapshot that takes longer is assumed to be stuck on a pipe that nobody reads. */
enum { SNAPSHOT_TIMEOUT_SECONDS = 60 };

struct deferred_replies {
    struct session *session;
    GQueue waiting[AWAITED_EVENTS]; /* of struct pending_request */
    GQueue snapshots;               /* of struct snapshot_request */
};

struct snapshot_request {
    struct deferred_replies *deferred;
    struct pending_request *pending;
    pid_t writer;
    guint timer;
};

typedef void reply_function(struct session *session, struct pending_request *pending);

struct deferred_replies *deferred_replies_new(struct session *session)
{
    struct deferred_replies *deferred = g_new0(struct deferred_replies, 1);

    deferred->session = session;
    return deferred;
}

void deferred_replies_free(struct deferred_replies *deferred)
{
    g_free(deferred);
}

static void reply_to_start(struct session *session, struct pending_request *pending)
{
    struct control_message *reply =
        describe_state(pending_request_new_ok(pending), session->controller.state);

    control_message_add_number(reply, "providers_late",
                               provider_control_count_expected(session->providers));
    pending_request_reply(pending, reply);
}

static void reply_with_results(struct session *session, struct pending_request *pending)
{
    const struct controller *controller = &session->controller;

    if (controller->results_failed)
        pending_request_fail_aborted(pending, controller->results);
    else
        pending_request_succeed(pending, controller->state, controller->results);
}

static void reply_to_stop(struct session *session, struct pending_request *pending)
{
    if (session->controller.state == SESSION_STOPPED)
        reply_with_results(session, pending);
    else
        pending_request_fail_aborted(pending, "the session was terminated meanwhile");
}

static void reply_to_watch_alert(struct session *session, struct pending_request *pending)
{
    g_autofree char *name = g_queue_pop_head(&session->controller.alerts);

    if (name)
        pending_request_reply(
            pending, control_message_add_text(pending_request_new_ok(pending), "alert", name));
    else
        pending_request_fail_terminating(pending);
}

static void reply_to_all(struct deferred_replies *deferred, enum awaited_event event,
                         reply_function *reply)
{
    while (deferred->waiting[event].length > 0)
        reply(deferred->session, g_queue_pop_head(&deferred->waiting[event]));
}

void deferred_replies_update(struct deferred_replies *deferred)
{
    const struct controller *controller = &deferred->session->controller;

    while (deferred->waiting[AWAIT_ALERT].length > 0 && controller->alerts.length > 0)
        reply_to_watch_alert(deferred->session, g_queue_pop_head(&deferred->waiting[AWAIT_ALERT]));
    if (controller->state != SESSION_STARTING)
        reply_to_all(deferred, AWAIT_START, reply_to_start);
    if (controller->state != SESSION_STOPPING)
        reply_to_all(deferred, AWAIT_STOP, reply_to_stop);
    if (controller->state == SESSION_READY) {
        reply_to_all(deferred, AWAIT_ALERT, reply_to_watch_alert);
        reply_to_all(deferred, AWAIT_END, reply_with_results);
    }
}

void deferred_replies_add(struct deferred_replies *deferred, struct pending_request *pending,
                          enum awaited_event event)
{
    g_queue_push_tail(&deferred->waiting[event], pending);
    deferred_replies_update(deferred);
}

static void on_snapshot_ended(void *context, bool written, const char *lines)
{
    struct snapshot_request *snapshot = context;
    struct session *session = snapshot->deferred->session;

    g_queue_remove(&snapshot->deferred->snapshots, snapshot);
    g_clear_handle_id(&snapshot->timer, g_source_remove);
    if (written)
        pending_request_succeed(snapshot->pending, session->controller.state, lines);
    else
        pending_request_fail_aborted(snapshot->pending, lines);
    g_free(snapshot);
    session_update(session);
}

/* The writer's death then leads to on_snapshot_ended. */
static gboolean cancel_snapshot(void *pointer)
{
    struct snapshot_request *snapshot = pointer;

    g_clear_handle_id(&snapshot->timer, g_source_remove);
    if (snapshot->writer > 0)
        kill(snapshot->writer, SIGKILL);
    return G_SOURCE_REMOVE;
}

void deferred_replies_add_snapshot(struct deferred_replies *deferred,
                                   struct pending_request *pending, const char *path)
{
    struct session *session = deferred->session;
    g_auto(GStrv) notes = setting_warnings(session);
    const struct snapshot_options options = {.path = path,
                                             .notes = notes,
                                             .client = client_pid(pending_request_client(pending)),
                                             .so_far = session->destination,
                                             .reason = "a client's request"};
    struct snapshot_request *snapshot = g_new(struct snapshot_request, 1);

    *snapshot = (struct snapshot_request){deferred, pending};
    snapshot->writer = snapshot_take(session->providers, &options, on_snapshot_ended, snapshot);
    snapshot->timer = g_timeout_add_seconds(SNAPSHOT_TIMEOUT_SECONDS, cancel_snapshot, snapshot);
    g_queue_push_tail(&deferred->snapshots, snapshot);
}

static void drop_from_queue(GQueue *queue, const struct client *client)
{
    for (GList *link = queue->head, *next; link; link = next) {
        struct pending_request *pending = link->data;
        next = link->next;
        if (pending_request_client(pending) != client)
            continue;
        g_queue_delete_link(queue, link);
        pending_request_free(pending);
    }
}

void deferred_replies_drop_client(struct deferred_replies *deferred, const struct client *client)
{
    for (enum awaited_event event = 0; event < AWAITED_EVENTS; event++)
        drop_from_queue(&deferred->waiting[event], client);
    for (const GList *link = deferred->snapshots.head; link; link = link->next) {
        struct snapshot_request *snapshot = link->data;
        if (pending_request_client(snapshot->pending) == client) {
            pending_request_detach(snapshot->pending);
            cancel_snapshot(snapshot);
        }
    }
}

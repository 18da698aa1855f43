#include "manager/session/controller.h"

#include <string.h>

#include "manager/output/first_stderr.h"
#include "manager/output/output_name.h"
#include "manager/output/snapshot.h"
#include "manager/processes/provider_control.h"
#include "manager/session/session.h"
#include "manager/session/setting_warnings.h"
#include "manager/shm/ring_buffer.h"
#include "protocol/categories.h"

enum { MAX_QUEUED_ALERTS = 4096 };

void controller_init(struct controller *controller)
{
    *controller = (struct controller){
        .state = SESSION_READY,
        .start_timeout_ms = DEFAULT_START_TIMEOUT_MS,
        .known_categories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    controller->snapshot_paths = g_ptr_array_new_with_free_func(g_free);
}

void controller_clear(struct controller *controller)
{
    g_clear_handle_id(&controller->start_timer, g_source_remove);
    g_queue_clear_full(&controller->alerts, g_free);
    g_hash_table_unref(controller->known_categories);
    g_free(controller->results);
    g_ptr_array_unref(controller->snapshot_paths);
}

void controller_enter(struct controller *controller, enum session_state state)
{
    if (controller->state == state)
        return;
    g_clear_handle_id(&controller->start_timer, g_source_remove);
    controller->state = state;
    if (controller->on_state)
        controller->on_state(controller->context);
}

static bool is_recording(const struct controller *controller)
{
    return controller->state == SESSION_STARTING || controller->state == SESSION_STARTED;
}

static gboolean give_up_waiting(void *controller)
{
    ((struct controller *)controller)->start_timer = 0;
    controller_enter(controller, SESSION_STARTED);
    return G_SOURCE_REMOVE;
}

void controller_update(struct session *session)
{
    if (session->controller.state == SESSION_STARTING &&
        provider_control_count_expected(session->providers) == 0)
        controller_enter(&session->controller, SESSION_STARTED);
}

enum session_start_error controller_start(struct session *session,
                                          enum buffer_disposition disposition,
                                          const char *more_categories)
{
    static const enum session_start_error ERRORS[] = {
        [SESSION_READY] = START_NOT_INITIALIZED,   [SESSION_STARTING] = START_ALREADY_STARTED,
        [SESSION_STARTED] = START_ALREADY_STARTED, [SESSION_STOPPING] = START_STOPPING,
        [SESSION_TERMINATING] = START_TERMINATING,
    };
    struct controller *controller = &session->controller;

    if (ERRORS[controller->state] != START_OK)
        return ERRORS[controller->state];
    if (disposition != DISPOSITION_RETAIN)
        provider_control_clear(session->providers);
    if (disposition == DISPOSITION_CLEAR)
        g_queue_clear_full(&session->providers->past_statistics, g_free);
    provider_control_start(session->providers, more_categories);
    if (session->providers->unfinished > 0)
        recording_mark_used(session->recording);
    controller->has_started = true;
    session->is_written = false;
    controller_enter(controller, SESSION_STARTING);
    controller->start_timer =
        g_timeout_add(controller->start_timeout_ms, give_up_waiting, controller);
    controller_update(session);
    return START_OK;
}

static void on_results(void *context, bool written, const char *lines)
{
    struct session *session = context;
    struct controller *controller = &session->controller;
    g_autoptr(GError) error = NULL;

    g_free(controller->results);
    controller->results_failed = !written || !session_publish(session, &error);
    controller->results = g_strdup(error ? error->message : lines);
    if (controller->results_failed) {
        destination_retract(session->destination);
    } else {
        /* Nothing was recorded meanwhile, so this is just what the output now has. */
        provider_control_clear(session->providers);
        session->is_written = true;
    }
    if (controller->state == SESSION_STOPPING)
        controller_enter(controller, SESSION_STOPPED);
    session_update(session);
}

enum session_stop_error controller_stop(struct session *session, bool write_results)
{
    struct controller *controller = &session->controller;

    if (!is_recording(controller))
        return controller->state == SESSION_READY ? STOP_NOT_INITIALIZED : STOP_NOT_STARTED;
    provider_control_stop(session->providers);
    g_clear_pointer(&controller->results, g_free);
    controller->results_failed = false;
    controller_enter(controller, SESSION_STOPPING);
    if (write_results && !recording_live(session->recording)) {
        g_auto(GStrv) notes = setting_warnings(session);
        snapshot_take(session->providers,
                      &(struct snapshot_options){.part_of = session->destination,
                                                 .notes = notes,
                                                 .quiet = session->settings.quiet},
                      on_results, session);
        return STOP_OK;
    }
    if (write_results)
        controller->results_failed = (controller->results = session_flush_live(session));
    controller_enter(controller, SESSION_STOPPED);
    return STOP_OK;
}

void controller_terminate(struct session *session)
{
    if (is_recording(&session->controller))
        provider_control_stop(session->providers);
    session->is_ending = true;
    controller_enter(&session->controller, SESSION_TERMINATING);
}

void controller_alert(struct session *session, const struct fifo_packet *packet)
{
    struct controller *controller = &session->controller;
    g_autofree char *name = g_strndup(fifo_alert_name(packet), FIFO_ALERT_NAME_BYTES);
    g_autofree char *reason = g_strconcat("the alert ", name, NULL);

    if (session->settings.mode == MODE_CIRCULAR)
        controller_snapshot(session, reason);
    if (controller->alerts.length >= MAX_QUEUED_ALERTS) {
        controller->alerts_lost++;
        return;
    }
    g_queue_push_tail(&controller->alerts, g_steal_pointer(&name));
    if (controller->on_alert)
        controller->on_alert(controller->context);
}

/* A pipe has nothing beside it, so its snapshots go where the session was started. */
static char *numbered_path(const struct session *session, unsigned number)
{
    const struct destination *destination = session->destination;

    return output_name_numbered(destination->has_folder ? destination->path : "fxtprof", number);
}

struct numbered_snapshot {
    struct session *session;
    char *path;
};

static void on_numbered_snapshot(void *context, bool written, const char *lines)
{
    g_autofree struct numbered_snapshot *snapshot = context;
    g_autofree char *path = snapshot->path;
    struct session *session = snapshot->session;

    if (written)
        g_ptr_array_add(session->controller.snapshot_paths, g_steal_pointer(&path));
    else
        recording_note(session->recording, "snapshots could not be written", 1);
    first_stderr_print(session->first_stderr, lines);
    session_update(session);
}

static const char *reason_to_decline(const struct session *session, uint64_t now)
{
    const struct controller *controller = &session->controller;

    if (controller->numbered_snapshots >= session->settings.max_snapshots)
        return "snapshots were not taken: there were MAX_SNAPSHOTS already";
    if (controller->numbered_snapshots > 0 &&
        now - controller->last_snapshot_ns < session->settings.snapshot_interval_ns)
        return "snapshots were not taken: they came within SNAPSHOT_INTERVAL of another";
    if (snapshots_in_progress() >= MAX_SNAPSHOTS_AT_ONCE || session->is_ending)
        return "snapshots were not taken: the manager was busy writing";
    return NULL;
}

bool controller_snapshot(struct session *session, const char *reason)
{
    struct controller *controller = &session->controller;
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);
    const char *refusal = reason_to_decline(session, now);

    if (refusal) {
        rings_thaw(arena_control(session->arena));
        controller->snapshots_declined++;
        recording_note(session->recording, refusal, 1);
        return false;
    }
    struct numbered_snapshot *snapshot = g_new(struct numbered_snapshot, 1);
    *snapshot = (struct numbered_snapshot){
        session, numbered_path(session, ++controller->numbered_snapshots)};
    controller->last_snapshot_ns = now;
    snapshot_take(session->providers,
                  &(struct snapshot_options){.path = snapshot->path,
                                             .reason = reason,
                                             .quiet = session->settings.quiet,
                                             .so_far = session->destination},
                  on_numbered_snapshot, snapshot);
    return true;
}

void controller_know_category(struct controller *controller, const char *name)
{
    if (g_hash_table_size(controller->known_categories) < MAX_CATEGORIES)
        g_hash_table_add(controller->known_categories, g_strndup(name, MAX_CATEGORY_BYTES));
}

#include "manager/control/descriptions.h"

#include <unistd.h>

#include "manager/processes/statistics.h"
#include "protocol/categories.h"

static const char *const MODE_NAMES[] = {
    [MODE_STREAMING] = "streaming", [MODE_CIRCULAR] = "circular", [MODE_ONESHOT] = "oneshot"};

static const char *const CATEGORY_MEANINGS[BUILT_IN_CATEGORIES] = {
    [CATEGORY_FUNCTION] = "Calls of instrumented functions",
    [CATEGORY_THREAD] = "Threads and processes starting and ending",
    [CATEGORY_LOCK] = "Waits for locks, conditions and other threads",
    [CATEGORY_HEAP] = "Allocations",
    [CATEGORY_SCHED] = "When threads run",
    [CATEGORY_IO] = "Input and output",
    [CATEGORY_LOG] = "Log messages",
    [CATEGORY_CPU] = "Samples of the stacks of running threads",
};

static const char *session_state_name(enum session_state state)
{
    static const char *const NAMES[] = {
        [SESSION_READY] = "READY",
        [SESSION_INITIALIZED] = "INITIALIZED",
        [SESSION_STARTING] = "STARTING",
        [SESSION_STARTED] = "STARTED",
        [SESSION_STOPPING] = "STOPPING",
        [SESSION_STOPPED] = "STOPPED",
        [SESSION_TERMINATING] = "TERMINATING",
    };

    return NAMES[state];
}

struct control_message *describe_state(struct control_message *message, enum session_state state)
{
    control_message_add_text(message, "state", session_state_name(state));
    return control_message_add_number(message, "state_code", state);
}

struct control_message *describe_session(struct control_message *message,
                                         const struct session *session)
{
    const struct controller *controller = &session->controller;
    g_autofree char *pid = g_strdup_printf("%d", session->root.pid);

    control_message_add_text(message, "name", session->name ? session->name : pid);
    describe_state(message, controller->state);
    control_message_add_number(message, "manager_pid", (uint64_t)getpid());
    if (!session->providers || !session->destination)
        return message;
    control_message_add_text(message, "output", session->destination->path);
    control_message_add_text(message, "mode", MODE_NAMES[session->settings.mode]);
    control_message_add_text(message, "categories", session->settings.categories);
    control_message_add_number(message, "processes", session->providers->unfinished);
    control_message_add_number(message, "starts",
                               recording_intervals(session->recording)->latest -
                                   recording_intervals(session->recording)->origin);
    control_message_add_number(message, "snapshots", controller->numbered_snapshots);
    control_message_add_number(message, "snapshots_declined", controller->snapshots_declined);
    control_message_add_number(message, "alerts_queued", controller->alerts.length);
    return control_message_add_number(message, "alerts_lost", controller->alerts_lost);
}

static void describe_provider(struct client *client, const struct statistics *statistics,
                              const char *state)
{
    struct control_message *line = control_message_new("provider");

    control_message_add_number(line, "id", statistics->id);
    control_message_add_number(line, "pid", (uint64_t)statistics->pid);
    control_message_add_text(line, "name", statistics->name);
    control_message_add_text(line, "state", state);
    control_message_add_text(line, "mode", MODE_NAMES[statistics->mode]);
    control_message_add_number(line, "buffers", statistics->buffers);
    control_message_add_number(line, "buffers_started", statistics->buffers_recording);
    control_message_add_number(line, "wrap_count", statistics->wrap_count);
    control_message_add_number(line, "records_dropped", statistics->records_dropped);
    control_message_add_fraction(line, "durable_percent", statistics->durable_percent);
    client_send(client,
                control_message_add_number(line, "bytes_written", statistics->bytes_written));
}

static int compare_ids(const void *a, const void *b)
{
    const uint32_t first = GPOINTER_TO_UINT(a), second = GPOINTER_TO_UINT(b);

    return (first > second) - (first < second);
}

void describe_providers(struct client *client, const struct session *session, bool also_past)
{
    static const char *const STATES[] = {[PROVIDER_EXPECTED] = "joining",
                                         [PROVIDER_RUNNING] = "running",
                                         [PROVIDER_ENDED] = "ended"};
    const struct provider_table *providers = session->providers;

    if (!providers)
        return;
    for (const GList *next = providers->past_statistics.head; also_past && next; next = next->next)
        describe_provider(client, next->data, STATES[PROVIDER_ENDED]);
    g_autoptr(GList) ids = g_list_sort(g_hash_table_get_keys(providers->by_id), compare_ids);
    for (const GList *next = ids; next; next = next->next) {
        const struct provider *provider = g_hash_table_lookup(providers->by_id, next->data);
        const struct statistics statistics = statistics_of(provider);
        if (also_past || provider->state != PROVIDER_ENDED)
            describe_provider(client, &statistics, STATES[provider->state]);
    }
}

static void describe_category(struct client *client, const char *name, const char *meaning)
{
    client_send(client, control_message_add_text(
                            control_message_add_text(control_message_new("category"), "name", name),
                            "description", meaning));
}

void describe_categories(struct client *client, const struct session *session)
{
    g_autoptr(GList) own = g_list_sort(g_hash_table_get_keys(session->controller.known_categories),
                                       (GCompareFunc)g_strcmp0);

    for (enum category category = 0; category < BUILT_IN_CATEGORIES; category++)
        describe_category(client, CATEGORY_NAMES[category], CATEGORY_MEANINGS[category]);
    for (const GList *next = own; next; next = next->next) {
        bool is_built_in = false;
        for (enum category category = 0; category < BUILT_IN_CATEGORIES; category++)
            is_built_in |= g_str_equal(next->data, CATEGORY_NAMES[category]);
        if (!is_built_in)
            describe_category(client, next->data, "The program's own");
    }
}

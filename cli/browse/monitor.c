#include "cli/browse/monitor.h"

#include "analysis/profile/profile_store.h"
#include "analysis/views/through.h"
#include "cli/session/actions.h"

enum { EARLY_INTERVAL_US = 250 * 1000, PATIENCE_US = 2 * G_USEC_PER_SEC };

struct monitor {
    struct control_connection *connection;
    const struct monitor_options *options;
    gint64 due_us; /* of the next request */
    bool is_asking, is_overdue, has_started, has_ended;
    GByteArray *profile; /* what has arrived of it */
    unsigned snapshots;
    char *text;
};

struct monitor *monitor_new(struct control_connection *connection,
                            const struct monitor_options *options)
{
    const struct monitor monitor = {connection, options, .profile = g_byte_array_new()};

    return g_memdup2(&monitor, sizeof monitor);
}

void monitor_free(struct monitor *monitor)
{
    g_byte_array_unref(monitor->profile);
    g_free(monitor->text);
    g_free(monitor);
}

int monitor_descriptor(const struct monitor *monitor)
{
    return monitor->has_ended ? -1 : control_descriptor(monitor->connection);
}

int monitor_timeout(const struct monitor *monitor)
{
    const gint64 next_us = monitor->due_us + (monitor->is_asking ? PATIENCE_US : 0);

    if (monitor->is_overdue || monitor->has_ended)
        return -1;
    return (int)CLAMP((next_us - g_get_monotonic_time() + 999) / 1000, 0, G_MAXINT);
}

G_GNUC_PRINTF(3, 4)
static struct monitor_event tell(struct monitor *monitor, enum monitor_event_kind kind,
                                 const char *format, ...)
{
    va_list arguments;

    g_free(monitor->text);
    va_start(arguments, format);
    monitor->text = g_strchomp(g_strdup_vprintf(format, arguments));
    va_end(arguments);
    monitor->has_ended |= kind != MONITOR_MESSAGE;
    return (struct monitor_event){kind, .text = monitor->text};
}

static bool has_field(const struct control_message *message, const char *key, const char *value)
{
    return g_strcmp0(control_message_get(message, key), value) == 0;
}

static struct monitor_event with_caveat(struct profile *profile,
                                        const struct control_message *answer)
{
    struct monitor_event event = {MONITOR_PROFILE, profile};

    if (!has_field(answer, "state", "STARTED") && !has_field(answer, "state", "STARTING")) {
        event.status = "not recording";
        event.text = "The session is not recording; `fxtprof session start` starts it.";
    } else if (!has_field(answer, "mode", "streaming")) {
        event.status = "samples only";
        event.text = "In circular and oneshot mode, calls, waits and allocations stay in the "
                     "program's buffers until a snapshot. Only samples from perf show here.";
    } else if (profile->run.observed) {
        event.status = "observed";
    } else if (has_field(answer, "processes", "0")) {
        event.status = "no program";
        event.text = "No program is in the session.";
    }
    return event;
}

static struct monitor_event take_profile(struct monitor *monitor,
                                         const struct control_message *answer)
{
    const struct monitor_options *options = monitor->options;
    g_autoptr(GError) error = NULL;
    struct profile *profile = profile_decode(monitor->profile, &error);

    g_byte_array_set_size(monitor->profile, 0);
    monitor->is_asking = monitor->is_overdue = false;
    if (!profile)
        return tell(monitor, MONITOR_FAILED, "cannot read the manager's answer: %s",
                    error->message);
    if (!monitor->has_started) {
        const gint64 interval_us = (gint64)(options->interval_ns / 1000);
        monitor->has_started = true;
        monitor->due_us =
            g_get_monotonic_time() +
            (options->starts_early ? MIN(interval_us, EARLY_INTERVAL_US) : interval_us);
        profile_free(profile);
        return (struct monitor_event){MONITOR_NOTHING};
    }
    if (options->through) {
        bool found = false;
        g_autofree bool *frames =
            pattern_option_match_rows(options->through, profile, profile->frames, &found);
        profile = profile_see_through(profile, frames, NULL);
    }
    if (!options->all_frames)
        profile = profile_see_through_libraries(profile);
    profile->run.window_only = false; /* every interval is one, so it needs no mention */
    return with_caveat(profile, answer);
}

static struct monitor_event take_message(struct monitor *monitor,
                                         const struct control_message *message)
{
    const char *data = control_message_get(message, "base64");
    const char *text = control_message_get(message, "message");
    const bool is_ok = g_str_equal(message->word, "ok");

    if (data) {
        gsize size;
        g_autofree guchar *bytes = g_base64_decode(data, &size);
        g_byte_array_append(monitor->profile, bytes, (guint)size);
    } else if (has_field(message, "request", "snapshot")) {
        if (text && g_str_has_prefix(text, "fxtprof: "))
            text += strlen("fxtprof: ");
        return is_ok
                   ? tell(monitor, MONITOR_MESSAGE, "Wrote %s", control_message_get(message, "id"))
                   : tell(monitor, MONITOR_MESSAGE, "No snapshot: %s", text);
    } else if (is_ok) {
        return take_profile(monitor, message);
    } else if (has_field(message, "error", "BAD_REQUEST")) {
        return tell(monitor, MONITOR_FAILED,
                    "the session's manager is of an older release, which has no live figures; use "
                    "`fxtprof session snapshot`, and browse that");
    } else if (has_field(message, "state", "TERMINATING") ||
               has_field(message, "error", "TERMINATING")) {
        return tell(monitor, MONITOR_ENDED, "The recording has ended");
    } else if (g_str_equal(message->word, "error")) {
        return tell(monitor, MONITOR_FAILED, "%s", text);
    }
    return (struct monitor_event){MONITOR_NOTHING};
}

struct monitor_event monitor_step(struct monitor *monitor)
{
    struct monitor_event event = {MONITOR_NOTHING};

    while (event.kind == MONITOR_NOTHING && !monitor->has_ended) {
        g_autoptr(ControlMessage) message = NULL;
        if (!control_receive_now(monitor->connection, &message))
            return tell(monitor, MONITOR_FAILED, "the manager has stopped or died");
        if (!message)
            break;
        event = take_message(monitor, message);
    }
    if (event.kind != MONITOR_NOTHING || monitor_timeout(monitor) != 0)
        return event;
    if (monitor->is_asking) {
        monitor->is_overdue = true;
        event = (struct monitor_event){MONITOR_SILENCE, .text = "the manager is not answering",
                                       "no answer"};
    } else {
        control_send(monitor->connection, control_message_new("recent"));
        monitor->is_asking = true;
        monitor->due_us = g_get_monotonic_time() + (gint64)(monitor->options->interval_ns / 1000);
    }
    return event;
}

void monitor_take_snapshot(struct monitor *monitor)
{
    g_autofree char *name = NULL;

    do {
        g_free(name);
        name = g_strdup_printf("snapshot-%u.fxt", ++monitor->snapshots);
    } while (g_file_test(name, G_FILE_TEST_EXISTS));
    g_autofree char *path = session_output_path(name);
    struct control_message *request = control_message_new("snapshot");
    control_message_add_text(request, "id", name);
    control_send(monitor->connection, control_message_add_text(request, "output", path));
}

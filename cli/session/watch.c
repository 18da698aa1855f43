/* fxtprof session watch: prints each change of state and each alert. */
#include "cli/session/actions.h"
#include "cli/term/text.h"

static void show_event(const struct control_message *message, const char *key, bool is_json)
{
    g_autoptr(GString) line = g_string_new(NULL);

    text_append_fitted(line, control_message_get(message, key), G_MAXINT);
    if (is_json)
        answer_print_message_json(message, stdout);
    else
        printf("%s %s\n", key, line->str);
    fflush(stdout);
}

/* Keeps one `watch_alert` request open for as long as the session lasts. With `alerts_left` 0 there
 * is no limit on the alerts. */
static int watch(struct control_connection *connection, int alerts_left, bool is_json)
{
    bool is_asking = false, has_had_session = false;

    for (struct control_message *next; (next = control_receive(connection, 0));) {
        g_autoptr(ControlMessage) message = next;
        if (g_str_equal(message->word, "event")) {
            const bool is_ready = g_strcmp0(control_message_get(message, "state"), "READY") == 0;
            show_event(message, "state", is_json);
            if (is_ready && has_had_session)
                return CLI_SUCCESS;
            has_had_session = !is_ready;
        } else if (control_message_get(message, "alert")) {
            show_event(message, "alert", is_json);
            is_asking = false;
            if (alerts_left > 0 && --alerts_left == 0)
                return CLI_SUCCESS;
        }
        if (ferror(stdout))
            return CLI_FAILURE;
        if (has_had_session && !is_asking)
            control_send(connection, control_message_new("watch_alert"));
        is_asking = has_had_session;
    }
    return cli_fail("the manager has stopped or died");
}

static int run_watch(int argc, char **argv)
{
    gboolean is_json = false;
    int count = 0;
    const GOptionEntry entries[] = {
        JSON_OPTION(is_json),
        {"count", 'n', 0, G_OPTION_ARG_INT, &count, "Exit after this many alerts", "N"},
        {NULL},
    };

    if (!session_parse_options(&session_watch_command, entries, &argc, argv))
        return CLI_MISUSE;
    if (count < 0)
        return cli_misuse("--count must not be negative");
    g_autoptr(ControlConnection) connection =
        session_connect(argv[1], &(struct answer_format){is_json, stdout});
    return connection ? watch(connection, count, is_json) : CLI_FAILURE;
}

const struct cli_command session_watch_command = {
    .name = "session watch",
    .arguments = "NAME|PID",
    .summary = "Print each change of state and each alert, until the session ends",
    .run = run_watch,
};

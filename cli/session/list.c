/* fxtprof session list: shows this user's sessions. */
#include "cli/session/actions.h"
#include "cli/session/discovery.h"

/* Returns NULL for a session that has just ended, or is too busy writing its trace to answer. */
static struct control_message *status_of(const char *socket_name)
{
    enum { TIMEOUT_SECONDS = 2 };
    int failure;
    g_autoptr(ControlConnection) connection = control_connect(socket_name, &failure);
    struct control_message *message;

    if (!connection)
        return NULL;
    control_send(connection, control_message_new("status"));
    while ((message = control_receive(connection, TIMEOUT_SECONDS)) &&
           !g_str_equal(message->word, "ok"))
        control_message_free(message);
    return message;
}

static int compare_names(const void *a, const void *b)
{
    return g_strcmp0(control_message_get(*(struct control_message *const *)a, "name"),
                     control_message_get(*(struct control_message *const *)b, "name"));
}

static int run_list(int argc, char **argv)
{
    static const char *const COLUMNS[] = {"name", "state", "mode", "processes", "output", NULL};
    gboolean is_json = false;

    if (!cli_parse_options(&session_list_command, (GOptionEntry[]){JSON_OPTION(is_json), {NULL}},
                           &argc, argv))
        return CLI_MISUSE;
    if (argc > 1)
        return cli_misuse("fxtprof session list takes no arguments");
    g_autoptr(GPtrArray) sockets = session_sockets();
    GPtrArray *sessions = answer_new_items();
    for (guint i = 0; i < sockets->len; i++) {
        struct control_message *status = status_of(sockets->pdata[i]);
        if (status)
            g_ptr_array_add(sessions, status);
    }
    g_ptr_array_sort(sessions, compare_names);
    g_autoptr(Answer) answer = answer_new(control_message_new("ok"), sessions);
    return answer_show(answer, &(struct answer_format){is_json, stdout, "sessions", COLUMNS});
}

const struct cli_command session_list_command = {
    .name = "session list",
    .arguments = "",
    .summary = "Show your sessions",
    .run = run_list,
};

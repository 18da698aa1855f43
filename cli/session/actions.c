#include "cli/session/actions.h"

#include <errno.h>

#include "cli/session/discovery.h"
#include "protocol/rendezvous.h"
#include "support/session_state.h"

bool session_check_arguments(const struct cli_command *command, int argc, char **argv,
                             bool takes_pid)
{
    if (argc != 2) {
        cli_misuse("usage: fxtprof %s [OPTION...] %s", command->name, command->arguments);
        return false;
    }
    if (session_name_is_valid(argv[1]) ||
        (takes_pid && g_ascii_string_to_unsigned(argv[1], 10, 1, G_MAXINT, NULL, NULL)))
        return true;
    cli_misuse("'%s' is not a session's name; accepted: " SESSION_NAMES_ACCEPTED, argv[1]);
    return false;
}

bool session_parse_options(const struct cli_command *command, const GOptionEntry *entries,
                           int *argc, char **argv)
{
    return cli_parse_options(command, entries, argc, argv) &&
           session_check_arguments(command, *argc, argv, true);
}

char *session_output_path(const char *typed)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *path = g_strstrip(g_strdup(typed));

    return !*path || g_path_is_absolute(path) || g_str_equal(path, "-")
               ? g_steal_pointer(&path)
               : g_build_filename(here, path, NULL);
}

struct control_connection *session_connect(const char *name, const struct answer_format *format)
{
    g_autofree char *socket_name = session_socket_of(name);
    int failure = 0;
    struct control_connection *connection = control_connect(socket_name, &failure);

    if (connection)
        return connection;
    g_autoptr(Answer) answer = answer_new_error(
        "NOT_INITIALIZED", START_NOT_INITIALIZED, "%s %s: %s",
        session_name_is_valid(name) ? "there is no session"
                                    : "there is no private session with pid",
        name, failure == ECONNREFUSED ? "`fxtprof session list` shows yours" : g_strerror(failure));
    answer_show(answer, format);
    return NULL;
}

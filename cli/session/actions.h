/* The actions of `fxtprof session`, and the helpers that they share. */
#ifndef CLI_SESSION_ACTIONS_H
#define CLI_SESSION_ACTIONS_H

#include "cli/common/command.h"
#include "cli/session/connection.h"

/* In init.c. */
extern const struct cli_command session_init_command, session_listen_command;

/* In requests.c. */
extern const struct cli_command session_start_command, session_stop_command,
    session_snapshot_command, session_terminate_command, session_status_command,
    session_providers_command, session_categories_command;

/* In watch.c and list.c. */
extern const struct cli_command session_watch_command, session_list_command;

#define JSON_OPTION(is_json)                                                                       \
    {                                                                                              \
        "json", 0, 0, G_OPTION_ARG_NONE, &(is_json), "Print the answer, or the error, as JSON"     \
    }

/* Checks that the only argument is a session's name or, if `takes_pid`, a pid. If not, it prints a
 * message and returns false. */
bool session_check_arguments(const struct cli_command *command, int argc, char **argv,
                             bool takes_pid);

/* Parses the options of an action that takes NAME|PID, and checks that argument likewise. */
bool session_parse_options(const struct cli_command *command, const GOptionEntry *entries,
                           int *argc, char **argv);

/* Makes a path absolute, since the manager may have another working directory. "-" stays as it is.
 * The caller frees the result. */
char *session_output_path(const char *typed);

/* Connects to the session with that name or pid. On failure it prints the error in the given format
 * and returns NULL. */
struct control_connection *session_connect(const char *name, const struct answer_format *format);

#endif

/* The subcommands of `fxtprof session`, and what they share. */
#ifndef CLI_SESSION_ACTIONS_H
#define CLI_SESSION_ACTIONS_H

#include "cli/common/command.h"
#include "cli/session/answer.h"

extern const struct cli_command session_init_command, session_listen_command;

#define JSON_OPTION(is_json)                                                                       \
    {                                                                                              \
        "json", 0, 0, G_OPTION_ARG_NONE, &(is_json), "Print the answer, or the error, as JSON"     \
    }

/* Whether the arguments are just a session's name or, if `takes_pid`, a pid. Says so if not. */
bool session_check_arguments(const struct cli_command *command, int argc, char **argv,
                             bool takes_pid);

/* Relative paths mean nothing to a manager that was started elsewhere. */
char *session_output_path(const char *path);

#endif

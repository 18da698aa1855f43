/* fxtprof session: chooses the action. Each one controls a running session through the protocol in
 * docs/formats.md. */
#include <string.h>

#include "cli/session/actions.h"
#include "cli/term/suggest.h"

extern const struct cli_command session_command;

static const struct cli_command *const ACTIONS[] = {
    &session_init_command,      &session_start_command,      &session_stop_command,
    &session_snapshot_command,  &session_terminate_command,  &session_status_command,
    &session_providers_command, &session_categories_command, &session_watch_command,
    &session_list_command,      &session_listen_command,
};

static const char *word_of_action(const struct cli_command *action)
{
    return action->name + strlen("session ");
}

static void print_usage(FILE *stream)
{
    fprintf(stream, "Usage: fxtprof session ACTION [OPTION...] NAME|PID\n\n%s.\n\nActions:\n",
            session_command.summary);
    for (size_t i = 0; i < G_N_ELEMENTS(ACTIONS); i++)
        fprintf(stream, "  %-12s%s\n", word_of_action(ACTIONS[i]), ACTIONS[i]->summary);
    fputs("\nA pid stands for the private session of a program under LD_PRELOAD or `record`.\n"
          "See `fxtprof session ACTION --help` for its options; each has --json.\n",
          stream);
}

static int run_session(int argc, char **argv)
{
    if (argc < 2 || g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h")) {
        print_usage(argc < 2 ? stderr : stdout);
        return argc < 2 ? CLI_MISUSE : CLI_SUCCESS;
    }
    struct cli_suggestion suggestion = {.typed = argv[1]};
    for (size_t i = 0; i < G_N_ELEMENTS(ACTIONS); i++) {
        if (g_str_equal(argv[1], word_of_action(ACTIONS[i])))
            return ACTIONS[i]->run(argc - 1, argv + 1);
        cli_consider(&suggestion, word_of_action(ACTIONS[i]));
    }
    const char *kind = argv[1][0] == '-' ? "option" : "action";
    if (suggestion.best)
        return cli_misuse("unknown %s '%s'; did you mean %s?", kind, argv[1], suggestion.best);
    return cli_misuse("unknown %s '%s'; see `fxtprof session --help`", kind, argv[1]);
}

const struct cli_command session_command = {
    .name = "session",
    .arguments = "ACTION NAME|PID",
    .summary = "Start, stop and take snapshots of a program that keeps running",
    .run = run_session,
};

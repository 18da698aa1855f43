/* The fxtprof command: finds the subcommand and runs it. */
#include "config.h"

#include <stdio.h>

#include "cli/common/command.h"
#include "cli/term/suggest.h"

/* The subcommands, in the order of the help. Each is defined as NAME_command. */
// clang-format off
#define EACH_COMMAND(COMMAND) \
    COMMAND(record) \
    COMMAND(session) \
    COMMAND(report) \
    COMMAND(browse) \
    COMMAND(top) \
    COMMAND(tree) \
    COMMAND(flame) \
    COMMAND(annotate) \
    COMMAND(diff) \
    COMMAND(open) \
    COMMAND(cut) \
    COMMAND(check) \
    COMMAND(dump) \
    COMMAND(merge) \
    COMMAND(convert) \
    COMMAND(symbolize) \
    COMMAND(flags) \
    /* end */
// clang-format on

#define DECLARE(name) extern const struct cli_command name##_command;
#define ADDRESS(name) &name##_command,

EACH_COMMAND(DECLARE)
static const struct cli_command *const COMMANDS[] = {EACH_COMMAND(ADDRESS)};

static void print_usage(FILE *stream)
{
    fputs("Usage: fxtprof COMMAND [OPTION...] [ARGUMENT...]\n\n"
          "Profile a program, as it is (record -P auto) or built with -finstrument-functions,\n"
          "and work with FXT traces.\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        fprintf(stream, "  %-11s%s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    fputs("\nA command that reads a trace takes the newest .fxt file here, unless given one.\n"
          "See `fxtprof COMMAND --help` for its options, `fxtprof --version` for the version.\n",
          stream);
}

static int run_command(int argc, char **argv)
{
    struct cli_suggestion suggestion = {.typed = argv[0]};
    for (size_t i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        if (strcmp(argv[0], COMMANDS[i]->name) == 0)
            return COMMANDS[i]->run(argc, argv);
        cli_consider(&suggestion, COMMANDS[i]->name);
    }
    cli_consider(&suggestion, "--help");
    cli_consider(&suggestion, "--version");
    const char *kind = argv[0][0] == '-' ? "option" : "command";
    if (suggestion.best)
        return cli_misuse("unknown %s '%s'; did you mean %s?", kind, argv[0], suggestion.best);
    return cli_misuse("unknown %s '%s'; see `fxtprof --help`", kind, argv[0]);
}

static int run(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return CLI_MISUSE;
    }
    if (g_strv_contains((const char *[]){"--version", "-V", "version", NULL}, argv[1])) {
        puts(PACKAGE_STRING);
        return CLI_SUCCESS;
    }
    if (!g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1]))
        return run_command(argc - 1, argv + 1);
    if (argc > 2)
        return run_command(2, (char *[]){argv[2], (char[]){"--help"}, NULL});
    print_usage(stdout);
    return CLI_SUCCESS;
}

int main(int argc, char **argv)
{
    return cli_finish(run(argc, argv));
}

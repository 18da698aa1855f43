/* What a subcommand is, and how it parses its options.
 *
 * To add one: define `const struct cli_command NAME_command` in a folder of cli/, and list it in
 * cli/main.c and cli/Makemodule.am. */
#ifndef CLI_COMMON_COMMAND_H
#define CLI_COMMON_COMMAND_H

#include <glib.h>
#include <stdbool.h>

#include "cli/term/messages.h"

struct cli_command {
    const char *name;
    const char *arguments; /* in the usage line, after the options: "[TRACE]" */
    const char *summary;   /* one short line, without a full stop */
    const char *details;   /* ends its --help, as whole lines; may be NULL */
    bool runs_program;     /* options end at the first argument, the rest being a command line */

    /* argv[0] is the subcommand's name. Returns the exit status. Standard output is flushed and
     * checked afterwards. */
    int (*run)(int argc, char **argv);
};

/* Takes the options out of argv, leaving argv[0] and the arguments, without a leading "--".
 * `entries` ends with an empty one and may be NULL. Strings arrive as typed, in any locale, and
 * are the caller's to free. Exits after --help. On misuse says what is wrong, with a suggestion,
 * and returns false: return CLI_MISUSE then. */
bool cli_parse_options(const struct cli_command *command, const GOptionEntry *entries, int *argc,
                       char **argv);

/* The index of `value` among the NULL-terminated choices, in any letter case. Otherwise says what
 * `flag` accepts and returns -1. */
int cli_parse_choice(const char *flag, const char *value, const char *const *choices);

#endif

#include "cli/common/command.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/term/suggest.h"

enum { HELP_COLUMN = 28, HELP_WIDTH = 80 };

static void print_wrapped(const char *text, size_t column)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        size_t width = (size_t)g_utf8_strlen(*word, -1) + 1;
        if (word == words ? column >= HELP_COLUMN : column + width > HELP_WIDTH) {
            putchar('\n');
            column = 0;
        }
        printf("%*s %s", column < HELP_COLUMN ? HELP_COLUMN - (int)column : 0, "", *word);
        column = MAX(column, HELP_COLUMN) + width;
    }
    putchar('\n');
}

/* GOption's own help turns to question marks outside a UTF-8 locale, and does not wrap. */
static void print_help(const struct cli_command *command, const GOptionEntry *entries)
{
    printf("Usage: fxtprof %s [OPTION...] %s\n\n%s.\n\nOptions:\n", command->name,
           command->arguments ? command->arguments : "", command->summary);
    for (const GOptionEntry *entry = entries; entry->long_name; entry++) {
        if (entry->flags & G_OPTION_FLAG_HIDDEN || !*entry->long_name)
            continue;
        int column = entry->short_name ? printf("  -%c, ", entry->short_name) : printf("      ");
        column += printf("--%s", entry->long_name);
        if (entry->arg_description)
            column += printf(" %s", entry->arg_description);
        print_wrapped(entry->description ? entry->description : "", (size_t)MAX(column, 0));
    }
    if (command->details)
        printf("\n%s%s", command->details, g_str_has_suffix(command->details, "\n") ? "" : "\n");
}

/* GOption converts strings from the locale's encoding, and so refuses "10µs" under LANG=C. It
 * leaves file names alone. */
static GOptionEntry without_conversion(GOptionEntry entry)
{
    if (entry.arg == G_OPTION_ARG_STRING)
        entry.arg = G_OPTION_ARG_FILENAME;
    else if (entry.arg == G_OPTION_ARG_STRING_ARRAY)
        entry.arg = G_OPTION_ARG_FILENAME_ARRAY;
    else if (entry.arg == G_OPTION_ARG_CALLBACK)
        entry.flags |= G_OPTION_FLAG_FILENAME;
    return entry;
}

static void report_error(const struct cli_command *command, const GOptionEntry *entries,
                         const GError *error)
{
    const char *flag = strchr(error->message, '-');
    if (!g_error_matches(error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION) || !flag) {
        cli_misuse("%s", error->message);
        return;
    }
    const char *name = flag + strspn(flag, "-");
    g_autofree char *typed = g_strndup(name, strcspn(name, "="));
    struct cli_suggestion suggestion = {.typed = typed};
    for (const GOptionEntry *entry = entries; entry->long_name; entry++)
        cli_consider(&suggestion, entry->long_name);
    if (suggestion.best)
        cli_misuse("unknown option %s; did you mean --%s?", flag, suggestion.best);
    else
        cli_misuse("unknown option %s; see `fxtprof %s --help`", flag, command->name);
}

static void remove_separator(const struct cli_command *command, int *argc, char **argv)
{
    int end = command->runs_program ? MIN(*argc, 2) : *argc;
    for (int i = 1; i < end; i++) {
        if (strcmp(argv[i], "--") == 0) {
            memmove((void *)&argv[i], (void *)&argv[i + 1], (size_t)(--*argc - i) * sizeof *argv);
            break;
        }
    }
    argv[*argc] = NULL;
}

bool cli_parse_options(const struct cli_command *command, const GOptionEntry *entries, int *argc,
                       char **argv)
{
    gboolean wants_help = FALSE;
    GOptionEntry help = {"help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, "Show this help", NULL};
    g_autoptr(GArray) all = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (; entries && entries->long_name; entries++) {
        GOptionEntry entry = without_conversion(*entries);
        g_array_append_val(all, entry);
    }
    g_array_append_val(all, help);
    entries = &g_array_index(all, GOptionEntry, 0);

    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GError) error = NULL;
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_strict_posix(context, command->runs_program);
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, argc, &argv, &error)) {
        report_error(command, entries, error);
        return false;
    }
    if (wants_help) {
        print_help(command, entries);
        exit(cli_finish(CLI_SUCCESS));
    }
    remove_separator(command, argc, argv);
    return true;
}

int cli_parse_choice(const char *flag, const char *value, const char *const *choices)
{
    struct cli_suggestion suggestion = {.typed = value};
    for (int i = 0; choices[i]; i++) {
        if (g_ascii_strcasecmp(value, choices[i]) == 0)
            return i;
        cli_consider(&suggestion, choices[i]);
    }
    g_autofree char *accepted = g_strjoinv(", ", (char **)choices);
    if (suggestion.best)
        cli_misuse("%s accepts %s, not '%s'; did you mean %s?", flag, accepted, value,
                   suggestion.best);
    else
        cli_misuse("%s accepts %s, not '%s'", flag, accepted, value);
    return -1;
}

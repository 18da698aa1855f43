#include "cli/term/messages.h"

#include <errno.h>
#include <stdio.h>

#include "cli/term/progress.h"
#include "cli/term/terminal.h"

G_GNUC_PRINTF(3, 0)
static void say(enum cli_style style, const char *label, const char *format, va_list values)
{
    g_autofree char *text = g_strdup_vprintf(format, values);
    g_autofree char *printable = cli_printable(text);
    cli_progress_clear();
    fprintf(stderr, "%sfxtprof: %s%s%s\n", cli_style(stderr, style), label,
            cli_style(stderr, CLI_PLAIN), printable);
}

#define SAY(style, label, format)                                                                  \
    do {                                                                                           \
        va_list values;                                                                            \
        va_start(values, format);                                                                  \
        say(style, label, format, values);                                                         \
        va_end(values);                                                                            \
    } while (0)

void cli_note(const char *format, ...)
{
    SAY(CLI_PLAIN, "", format);
}

void cli_warn(const char *format, ...)
{
    SAY(CLI_YELLOW, "warning: ", format);
}

int cli_misuse(const char *format, ...)
{
    SAY(CLI_RED, "", format);
    return CLI_MISUSE;
}

int cli_fail(const char *format, ...)
{
    SAY(CLI_RED, "", format);
    return CLI_FAILURE;
}

int cli_fail_with(const GError *error)
{
    if (g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_PIPE))
        return CLI_FAILURE;
    return cli_fail("%s", error->message);
}

int cli_fail_to_write(const char *path, int errno_value)
{
    if (errno_value == EPIPE)
        return CLI_FAILURE;
    return cli_fail("cannot write %s: %s", strcmp(path, "-") == 0 ? "standard output" : path,
                    g_strerror(errno_value));
}

int cli_finish(int status)
{
    cli_progress_clear();
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    return cli_fail_to_write("-", errno);
}

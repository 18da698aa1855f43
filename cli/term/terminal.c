#include "cli/term/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_WIDTH = 80, MAX_WIDTH = 10000 };

bool cli_is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

const char *cli_style(FILE *stream, enum cli_style style)
{
    static const char *const SEQUENCES[] = {
        [CLI_PLAIN] = "\033[0m", [CLI_BOLD] = "\033[1m",   [CLI_DIM] = "\033[2m",
        [CLI_RED] = "\033[31m",  [CLI_GREEN] = "\033[32m", [CLI_YELLOW] = "\033[33m",
        [CLI_CYAN] = "\033[36m",
    };
    const char *no_color = g_getenv("NO_COLOR");
    return (!no_color || !*no_color) && cli_is_terminal(stream) ? SEQUENCES[style] : "";
}

unsigned cli_terminal_width(FILE *stream)
{
    if (!isatty(fileno(stream)))
        return 0;
    const char *columns = g_getenv("COLUMNS");
    guint64 width;
    if (columns && g_ascii_string_to_unsigned(columns, 10, 1, MAX_WIDTH, &width, NULL))
        return (unsigned)width;
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col
                                                                        : DEFAULT_WIDTH;
}

static bool moves_the_cursor(gunichar character)
{
    return g_unichar_iscntrl(character) || (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* Returns the number of bytes consumed. */
static size_t append_unusual(GString *out, const char *text, size_t length)
{
    gunichar character = g_utf8_get_char_validated(text, (gssize)length);
    if (character < 0x80 || !g_unichar_validate(character)) {
        g_string_append_printf(out, "\\x%02x", (unsigned char)*text);
        return 1;
    }
    if (moves_the_cursor(character))
        g_string_append_printf(out, "\\u%04x", character);
    else
        g_string_append_unichar(out, character);
    return (size_t)g_unichar_to_utf8(character, NULL);
}

void cli_append_printable(GString *out, const char *text, size_t length)
{
    for (size_t done = 0; done < length;) {
        size_t plain = done;
        while (plain < length && g_ascii_isprint(text[plain]))
            plain++;
        g_string_append_len(out, text + done, (gssize)(plain - done));
        done = plain < length ? plain + append_unusual(out, text + plain, length - plain) : plain;
    }
}

char *cli_printable(const char *text)
{
    GString *out = g_string_new(NULL);
    cli_append_printable(out, text, strlen(text));
    return g_string_free(out, FALSE);
}

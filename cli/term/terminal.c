#include "cli/term/terminal.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_WIDTH = 80, MAX_WIDTH = 10000 };

static const char *const SEQUENCES[] = {
    [CLI_PLAIN] = "\033[0m", [CLI_BOLD] = "\033[1m",    [CLI_DIM] = "\033[2m",
    [CLI_RED] = "\033[31m",  [CLI_GREEN] = "\033[32m",  [CLI_YELLOW] = "\033[33m",
    [CLI_CYAN] = "\033[36m", [CLI_REVERSE] = "\033[7m",
};

static struct {
    FILE *stream;
    char *text;
    size_t size;
    unsigned width;
} capture;

FILE *cli_capture_begin(unsigned width)
{
    g_assert(!capture.stream);
    capture.stream = open_memstream(&capture.text, &capture.size);
    if (!capture.stream)
        g_error("out of memory");
    capture.width = MAX(width, 1);
    return capture.stream;
}

char **cli_capture_end(void)
{
    GPtrArray *lines = g_ptr_array_new();

    fclose(g_steal_pointer(&capture.stream));
    for (const char *line = capture.text, *end; *line; line = end + (*end != '\0')) {
        end = strchrnul(line, '\n');
        g_ptr_array_add(lines, g_strndup(line, (size_t)(end - line)));
    }
    free(capture.text);
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, FALSE);
}

bool cli_is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool cli_allows_colour(void)
{
    const char *no_color = g_getenv("NO_COLOR");
    return !no_color || !*no_color;
}

const char *cli_style(FILE *stream, enum cli_style style)
{
    return stream == capture.stream || (cli_allows_colour() && cli_is_terminal(stream))
               ? SEQUENCES[style]
               : "";
}

bool cli_take_style(const char **text, enum cli_style *style)
{
    for (size_t i = 0; **text == '\033' && i < G_N_ELEMENTS(SEQUENCES); i++) {
        if (g_str_has_prefix(*text, SEQUENCES[i])) {
            *text += strlen(SEQUENCES[i]);
            *style = (enum cli_style)i;
            return true;
        }
    }
    return false;
}

unsigned cli_terminal_width(FILE *stream)
{
    if (stream == capture.stream)
        return capture.width;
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

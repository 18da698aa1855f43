#include "cli/term/text.h"

#include "support/abbreviate.h"

enum { LABEL_WIDTH = 8, UNFITTED_WIDTH = 100, MAX_READABLE_NAME = 160 };

unsigned character_width(const char *at)
{
    if ((guchar)*at < 0x80)
        return 1;
    gunichar character = g_utf8_get_char(at);
    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

static unsigned printable_width(const char *printable)
{
    unsigned width = 0;
    for (const char *at = printable; *at; at = g_utf8_next_char(at))
        width += character_width(at);
    return width;
}

unsigned text_width(const char *text)
{
    g_autofree char *printable = cli_printable(text);
    return printable_width(printable);
}

unsigned text_append_fitted(GString *line, const char *text, unsigned width)
{
    g_autofree char *abbreviated = abbreviate_name(text, MIN(width, MAX_READABLE_NAME));
    return text_append_cut(line, abbreviated, width);
}

unsigned text_append_cut(GString *line, const char *text, unsigned width)
{
    g_autofree char *printable = cli_printable(text);
    unsigned used = printable_width(printable);
    if (used <= width) {
        g_string_append(line, printable);
        return used;
    }
    const char *end = printable;
    for (used = 1; used + character_width(end) <= width; end = g_utf8_next_char(end))
        used += character_width(end);
    g_string_append_len(line, printable, end - printable);
    g_string_append(line, "…");
    return used;
}

void text_paragraph(FILE *stream, enum cli_style style, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = cli_printable(text);

    /* In a file or a pipe a labelled line stays whole, for grep. */
    unsigned width = cli_terminal_width(stream), margin = label ? LABEL_WIDTH : 0;
    if (width == 0)
        width = style == CLI_DIM ? UNFITTED_WIDTH : G_MAXUINT;
    fprintf(stream, "%s%-*s%s", cli_style(stream, style), (int)margin, label ? label : "",
            label ? cli_style(stream, CLI_PLAIN) : "");

    g_auto(GStrv) words = g_strsplit(printable, " ", -1);
    unsigned column = margin;
    for (char **word = words; *word; word++) {
        unsigned length = printable_width(*word);
        if (word != words && column + 1 + length > width) {
            fprintf(stream, "\n%*s", (int)margin, "");
            column = margin;
        } else if (word != words) {
            fputc(' ', stream);
            column++;
        }
        fputs(*word, stream);
        column += length;
    }
    fprintf(stream, "%s\n", label ? "" : cli_style(stream, CLI_PLAIN));
}

void text_heading(FILE *stream, const char *heading)
{
    fputc('\n', stream);
    text_paragraph(stream, CLI_BOLD, NULL, "%s", heading);
}

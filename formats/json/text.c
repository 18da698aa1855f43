#include "formats/json/text.h"

#include <math.h>

enum { LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };

static bool is_plain_ascii(char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

static void append_character(GString *out, gunichar character)
{
    if (character == '"' || character == '\\')
        g_string_append_printf(out, "\\%c", (char)character);
    else if (character == '\n')
        g_string_append(out, "\\n");
    else if (character == '\t')
        g_string_append(out, "\\t");
    else if (g_unichar_iscntrl(character) || character == LINE_SEPARATOR ||
             character == PARAGRAPH_SEPARATOR)
        g_string_append_printf(out, "\\u%04x", character);
    else
        g_string_append_unichar(out, character);
}

/* Returns how many bytes it took. */
static size_t append_special(GString *out, const char *text, size_t length)
{
    gunichar character = *text ? g_utf8_get_char_validated(text, (gssize)length) : 0;

    if (!g_unichar_validate(character)) {
        g_string_append(out, "\\ufffd");
        return 1;
    }
    append_character(out, character);
    return (size_t)(g_utf8_next_char(text) - text);
}

void json_append_string(GString *out, struct fxt_string text)
{
    g_string_append_c(out, '"');
    for (size_t at = 0; at < text.length;) {
        size_t start = at;

        while (at < text.length && is_plain_ascii(text.text[at]))
            at++;
        g_string_append_len(out, text.text + start, (gssize)(at - start));
        if (at < text.length)
            at += append_special(out, text.text + at, text.length - at);
    }
    g_string_append_c(out, '"');
}

void json_append_double(GString *out, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    if (isnan(value)) {
        g_string_append(out, "\"NaN\"");
    } else if (isinf(value)) {
        g_string_append(out, value > 0 ? "\"Infinity\"" : "\"-Infinity\"");
    } else {
        g_ascii_formatd(digits, sizeof digits, "%.15g", value);
        if (g_ascii_strtod(digits, NULL) != value)
            g_ascii_dtostr(digits, sizeof digits, value);
        g_string_append(out, digits);
    }
}

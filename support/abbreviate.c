#include "support/abbreviate.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define ELLIPSIS "…"

/* The length of an operator's name, whose brackets enclose nothing; 0 if none starts here. */
static size_t operator_length(const char *at)
{
    const size_t word = strlen("operator");

    if (!g_str_has_prefix(at, "operator"))
        return 0;
    return word + (g_str_has_prefix(at + word, "()") ? 2 : strspn(at + word, "<>=-"));
}

/* Empties the outermost pairs of these brackets. A name in which they do not pair up is kept. */
static void elide_brackets(GString *name, char opening, char closing)
{
    g_autoptr(GString) elided = g_string_new(NULL);
    const char *opened = NULL;
    size_t depth = 0;

    for (const char *at = name->str; *at;) {
        const size_t step = MAX(operator_length(at), 1);
        if (*at == closing && depth > 0 && --depth == 0 && at > opened + 1)
            g_string_append(elided, ELLIPSIS);
        if (depth == 0)
            g_string_append_len(elided, at, (gssize)step);
        if (*at == opening && depth++ == 0)
            opened = at;
        at += step;
    }
    if (depth == 0)
        g_string_assign(name, elided->str);
}

static bool is_longer(const char *text, size_t length)
{
    size_t characters = 0;

    for (; *text && characters <= length; text++)
        characters += (*text & 0xc0) != 0x80;
    return characters > length;
}

char *abbreviate_name(const char *name, size_t length)
{
    g_autoptr(GString) shorter = g_string_new(name);

    if (is_longer(shorter->str, length))
        elide_brackets(shorter, '<', '>');
    if (is_longer(shorter->str, length))
        elide_brackets(shorter, '(', ')');
    const char *rest = shorter->str;
    for (const char *scope;
         is_longer(rest, length - (rest != shorter->str)) && (scope = strstr(rest, "::"));)
        rest = scope + strlen("::");
    return g_strconcat(rest == shorter->str ? "" : ELLIPSIS, rest, NULL);
}

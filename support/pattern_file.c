#include "support/pattern_file.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { MAX_FILE_MIB = 64 };

static bool refuse(GError **error, const char *path, const char *cause)
{
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot read %s: %s", path, cause);
    return false;
}

/* g_file_get_contents has no limit, and would fill the memory from a device such as /dev/zero. */
static bool read_bytes(const char *path, GString *bytes, GError **error)
{
    FILE *file = fopen(path, "re");
    char block[1 << 16];
    size_t size = sizeof block;

    if (!file)
        return refuse(error, path, g_strerror(errno));
    while (size == sizeof block && bytes->len <= MAX_FILE_MIB << 20)
        g_string_append_len(bytes, block, (gssize)(size = fread(block, 1, sizeof block, file)));
    const int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (bytes->len > MAX_FILE_MIB << 20)
        return refuse(error, path, "it is larger than 64 MiB");
    return !failure || refuse(error, path, g_strerror(failure));
}

/* Returns NULL if the text has NUL characters, as UTF-32 and UTF-16 without a mark appear to. */
static char *to_utf8(const GString *bytes)
{
    gsize length = 0;

    if (!g_str_has_prefix(bytes->str, "\xff\xfe") && !g_str_has_prefix(bytes->str, "\xfe\xff"))
        return strlen(bytes->str) == bytes->len ? g_utf8_make_valid(bytes->str, -1) : NULL;
    g_autofree char *text =
        g_convert(bytes->str, (gssize)bytes->len, "UTF-8", "UTF-16", NULL, &length, NULL);
    return text && strlen(text) == length ? g_steal_pointer(&text) : NULL;
}

/* Editors do not show these characters, and they would otherwise stick to a pattern. A byte order
 * mark may be anywhere in files that were joined. Unusual spaces become plain ones. */
static char *without_invisible_characters(const char *text)
{
    enum { CONTROL_Z = 0x1a, ZERO_WIDTH_SPACE = 0x200b, BYTE_ORDER_MARK = 0xfeff };
    GString *visible = g_string_new(NULL);

    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        if (g_unichar_isspace(character) && !strchr("\t\r\n", *at))
            g_string_append_c(visible, ' ');
        else if (character != CONTROL_Z && character != ZERO_WIDTH_SPACE &&
                 character != BYTE_ORDER_MARK)
            g_string_append_unichar(visible, character);
    }
    return g_string_free(visible, false);
}

/* A `#` inside a word does not start a comment, because of names such as `{lambda()#1}`. */
static void blank_comments(char *text)
{
    for (char *at = text; (at = strchr(at, '#'));) {
        const bool is_comment = at == text || g_ascii_isspace(at[-1]);
        const size_t length = is_comment ? strcspn(at, "\r\n") : 1;
        if (is_comment)
            memset(at, ' ', length);
        at += length;
    }
}

char *pattern_file_read(const char *path, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);

    if (!read_bytes(path, bytes, error))
        return NULL;
    g_autofree char *decoded = to_utf8(bytes);
    if (!decoded) {
        refuse(error, path, "it is not text in UTF-8, or in UTF-16 with a byte order mark");
        return NULL;
    }
    char *text = without_invisible_characters(decoded);
    blank_comments(text);
    return text;
}

#include "analysis/slices/call_text.h"

#include <inttypes.h>

static const char *const RESERVED[] = {"source",    "unfinished",  "inherited",
                                       CALL_RESULT, CALL_SYMBOLIC, CALL_MORE};

bool call_name_is_reserved(struct fxt_string name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(RESERVED); i++)
        if (fxt_string_is(name, RESERVED[i]))
            return true;
    return false;
}

static void append_string(GString *text, struct fxt_string string)
{
    g_string_append_len(text, string.text, (gssize)string.length);
}

static void append_quoted(GString *text, struct fxt_string string)
{
    static const char SPECIAL[] = "\"\n\r\t", LETTERS[] = "\"nrt";

    g_string_append_c(text, '"');
    for (const char *next = string.text; next < string.text + string.length; next++) {
        const char *special = *next ? strchr(SPECIAL, *next) : NULL;
        if (special)
            g_string_append_printf(text, "\\%c", LETTERS[special - SPECIAL]);
        else if (g_ascii_iscntrl(*next))
            g_string_append_printf(text, "\\x%02x", (unsigned)*next);
        else
            g_string_append_c(text, *next);
    }
    g_string_append_c(text, '"');
}

/* It takes the longer form only if the shorter one stands for another number. */
static void append_real(GString *text, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];

    if (g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.15g", value), NULL) != value)
        g_ascii_dtostr(digits, sizeof digits, value);
    g_string_append(text, digits);
}

void call_text_append_value(GString *text, const struct fxt_argument *value, bool is_symbolic)
{
    switch (value->type) {
    case FXT_ARGUMENT_INT32:
    case FXT_ARGUMENT_INT64:
        g_string_append_printf(text, "%" PRId64, value->signed_value);
        break;
    case FXT_ARGUMENT_UINT32:
    case FXT_ARGUMENT_UINT64:
    case FXT_ARGUMENT_KOID:
        g_string_append_printf(text, "%" PRIu64, value->unsigned_value);
        break;
    case FXT_ARGUMENT_DOUBLE:
        append_real(text, value->real);
        break;
    case FXT_ARGUMENT_POINTER:
        if (value->unsigned_value)
            g_string_append_printf(text, "0x%" PRIx64, value->unsigned_value);
        else
            g_string_append(text, "NULL");
        break;
    case FXT_ARGUMENT_BOOL:
        g_string_append(text, value->unsigned_value ? "true" : "false");
        break;
    case FXT_ARGUMENT_STRING:
        if (is_symbolic || fxt_string_is(value->string, CALL_UNKNOWN_VALUE))
            append_string(text, value->string);
        else
            append_quoted(text, value->string);
        break;
    default:
        g_string_append(text, CALL_UNKNOWN_VALUE);
    }
}

void call_text_append_parameter(GString *text, const struct fxt_argument *value, bool is_symbolic)
{
    struct fxt_string name = value->name;

    if (name.length > 0 && name.text[name.length - 1] == '_' &&
        call_name_is_reserved((struct fxt_string){name.text, name.length - 1}))
        name.length--;
    append_string(text, name);
    g_string_append_c(text, '=');
    call_text_append_value(text, value, is_symbolic);
}

static const struct fxt_argument *find(const struct fxt_argument *arguments, unsigned count,
                                       const char *name)
{
    for (unsigned i = 0; i < count; i++)
        if (fxt_string_is(arguments[i].name, name))
            return &arguments[i];
    return NULL;
}

static bool is_listed(const struct fxt_argument *list, struct fxt_string name)
{
    if (!list || list->type != FXT_ARGUMENT_STRING)
        return false;
    for (size_t start = 0, end = 0; end <= list->string.length; end++) {
        if (end < list->string.length && list->string.text[end] != ',')
            continue;
        if (end - start == name.length &&
            memcmp(list->string.text + start, name.text, name.length) == 0)
            return true;
        start = end + 1;
    }
    return false;
}

bool call_text_append_values(GString *text, const struct fxt_argument *arguments, unsigned count)
{
    const struct fxt_argument *symbolic = find(arguments, count, CALL_SYMBOLIC);
    const struct fxt_argument *result = find(arguments, count, CALL_RESULT);
    unsigned shown = 0;

    for (const struct fxt_argument *next = arguments; next < arguments + count; next++) {
        const bool is_rest = fxt_string_is(next->name, CALL_MORE);
        if (!is_rest && call_name_is_reserved(next->name))
            continue;
        g_string_append(text, shown++ ? ", " : "(");
        if (is_rest)
            call_text_append_value(text, next, true);
        else
            call_text_append_parameter(text, next, is_listed(symbolic, next->name));
    }
    if (shown == 0 && !result)
        return false;
    g_string_append(text, shown ? ")" : "()");
    if (result)
        call_text_append_value(g_string_append(text, " = "), result,
                               is_listed(symbolic, result->name));
    return true;
}

#include "cli/session/answer.h"

#include <string.h>

#include "cli/term/messages.h"
#include "cli/term/text.h"
#include "formats/json/text.h"

struct answer {
    struct control_message *result;
    GPtrArray *items;
};

GPtrArray *answer_new_items(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)control_message_free);
}

struct answer *answer_new(struct control_message *result, GPtrArray *items)
{
    struct answer *answer = g_new(struct answer, 1);

    *answer = (struct answer){result, items};
    return answer;
}

struct answer *answer_new_error(const char *name, unsigned code, const char *format, ...)
{
    struct control_message *result = control_message_new("error");
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    control_message_add_text(result, "error", name);
    control_message_add_number(result, "code", code);
    control_message_add_text(result, "message", text);
    return answer_new(result, answer_new_items());
}

void answer_free(struct answer *answer)
{
    g_ptr_array_unref(answer->items);
    control_message_free(answer->result);
    g_free(answer);
}

const char *answer_error_name(const struct answer *answer)
{
    return control_message_get(answer->result, "error");
}

bool answer_has_item(const struct answer *answer, const char *key, const char *value)
{
    for (guint i = 0; i < answer->items->len; i++)
        if (g_strcmp0(control_message_get(answer->items->pdata[i], key), value) == 0)
            return true;
    return false;
}

static bool answer_is_ok(const struct answer *answer)
{
    return g_str_equal(answer->result->word, "ok");
}

static void append_key(GString *json, const char *key)
{
    if (json->str[json->len - 1] != '{')
        g_string_append(json, ", ");
    json_append_string(json, fxt_string(key));
    g_string_append(json, ": ");
}

static void open_object(GString *json, const struct control_message *message)
{
    g_string_append_c(json, '{');
    for (guint i = 0; i < message->fields->len; i++) {
        const struct control_field *field = control_message_field(message, i);
        if (g_str_equal(field->key, "request"))
            continue;
        append_key(json, field->key);
        if (field->is_text)
            json_append_string(json, fxt_string(field->value));
        else
            g_string_append(json, field->value);
    }
}

void answer_print_message_json(const struct control_message *message, FILE *stream)
{
    g_autoptr(GString) json = g_string_new(NULL);

    open_object(json, message);
    fprintf(stream, "%s}\n", json->str);
}

static void print_json(const struct answer *answer, const struct answer_format *format)
{
    g_autoptr(GString) json = g_string_new(NULL);

    open_object(json, answer->result);
    if (format->items_key && answer_is_ok(answer)) {
        append_key(json, format->items_key);
        g_string_append_c(json, '[');
        for (guint i = 0; i < answer->items->len; i++) {
            g_string_append(json, i > 0 ? ", " : "");
            open_object(json, answer->items->pdata[i]);
            g_string_append_c(json, '}');
        }
        g_string_append_c(json, ']');
    }
    fprintf(format->stream, "%s}\n", json->str);
}

static void append_padded(GString *line, const char *text, unsigned width)
{
    const unsigned used = text_append_fitted(line, text ? text : "", G_MAXINT);

    g_string_append_printf(line, "%*s", (int)(width - MIN(used, width) + 2), "");
}

/* Prints the headings if `item` is NULL. */
static void print_row(const struct answer_format *format, const struct control_message *item,
                      const unsigned *widths)
{
    g_autoptr(GString) line = g_string_new(NULL);

    for (size_t i = 0; format->columns[i]; i++)
        append_padded(line,
                      item ? control_message_get(item, format->columns[i]) : format->columns[i],
                      widths[i]);
    fprintf(format->stream, "%s\n", g_strchomp(line->str));
}

static void print_items(const GPtrArray *items, const struct answer_format *format)
{
    g_autofree unsigned *widths = g_new(unsigned, g_strv_length((char **)format->columns));

    for (size_t i = 0; format->columns[i]; i++) {
        widths[i] = text_width(format->columns[i]);
        for (guint row = 0; row < items->len; row++) {
            const char *cell = control_message_get(items->pdata[row], format->columns[i]);
            widths[i] = MAX(widths[i], cell ? text_width(cell) : 0);
        }
    }
    print_row(format, NULL, widths);
    for (guint row = 0; row < items->len; row++)
        print_row(format, items->pdata[row], widths);
}

static void print_fields(const struct control_message *message, FILE *stream)
{
    enum { KEY_WIDTH = 18 };

    for (guint i = 0; i < message->fields->len; i++) {
        const struct control_field *field = control_message_field(message, i);
        if (g_str_equal(field->key, "request") || g_str_equal(field->key, "state_code"))
            continue;
        g_autoptr(GString) line = g_string_new(NULL);
        append_padded(line, field->key, KEY_WIDTH);
        text_append_fitted(line, field->value, G_MAXINT);
        fprintf(stream, "%s\n", line->str);
    }
}

static void print_text(const struct answer *answer, const struct answer_format *format)
{
    const char *lines = control_message_get(answer->result, "message");
    const char *late = control_message_get(answer->result, "providers_late");

    if (format->shows_fields)
        print_fields(answer->result, format->stream);
    if (format->columns && answer->items->len > 0)
        print_items(answer->items, format);
    if (late && !g_str_equal(late, "0"))
        cli_warn("%s of the processes did not report within the start time-out", late);
    if (lines)
        fputs(lines, stderr);
}

int answer_show(const struct answer *answer, const struct answer_format *format)
{
    static const char PREFIX[] = "fxtprof: ";

    if (format->is_json) {
        print_json(answer, format);
    } else if (answer_is_ok(answer)) {
        print_text(answer, format);
    } else {
        g_autofree char *text =
            g_strchomp(g_strdup(control_message_get(answer->result, "message")));
        cli_fail("%s (%s)", text + (g_str_has_prefix(text, PREFIX) ? strlen(PREFIX) : 0),
                 answer_error_name(answer));
    }
    return answer_is_ok(answer) ? CLI_SUCCESS : CLI_FAILURE;
}

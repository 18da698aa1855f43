#include "support/control_message.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_FIELDS = 256 };

static void field_clear(void *pointer)
{
    struct control_field *field = pointer;

    g_free(field->key);
    g_free(field->value);
}

struct control_message *control_message_new(const char *word)
{
    struct control_message *message = g_new(struct control_message, 1);

    *message = (struct control_message){g_strdup(word),
                                        g_array_new(false, false, sizeof(struct control_field))};
    g_array_set_clear_func(message->fields, field_clear);
    return message;
}

void control_message_free(struct control_message *message)
{
    g_array_unref(message->fields);
    g_free(message->word);
    g_free(message);
}

/* Takes ownership of `value`. */
static struct control_message *add(struct control_message *message, const char *key, char *value,
                                   bool is_text)
{
    struct control_field field = {g_strdup(key), value, is_text};

    g_array_append_val(message->fields, field);
    return message;
}

struct control_message *control_message_add_text(struct control_message *message, const char *key,
                                                 const char *text)
{
    return text ? add(message, key, g_strdup(text), true) : message;
}

struct control_message *control_message_add_number(struct control_message *message, const char *key,
                                                   uint64_t number)
{
    return add(message, key, g_strdup_printf("%" PRIu64, number), false);
}

struct control_message *control_message_add_fraction(struct control_message *message,
                                                     const char *key, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    return add(message, key, g_strdup(g_ascii_formatd(text, sizeof text, "%.2f", number)), false);
}

const char *control_message_get(const struct control_message *message, const char *key)
{
    for (guint i = 0; i < message->fields->len; i++)
        if (strcmp(control_message_field(message, i)->key, key) == 0)
            return control_message_field(message, i)->value;
    return NULL;
}

void control_message_append_to(GString *text, const struct control_message *message)
{
    g_string_append(text, message->word);
    for (guint i = 0; i < message->fields->len; i++) {
        const struct control_field *field = control_message_field(message, i);
        const char *quote = field->is_text ? "\"" : "";
        g_string_append_printf(text, " %s=%s", field->key, quote);
        g_string_append_uri_escaped(text, field->value, "/,:*", false);
        g_string_append(text, quote);
    }
    g_string_append_c(text, '\n');
}

static bool parse_field(struct control_message *message, char *text)
{
    char *value = strchr(text, '=');

    if (!value || value == text || message->fields->len == MAX_FIELDS)
        return false;
    *value++ = '\0';
    const size_t length = strlen(value);
    const bool is_text = length >= 2 && value[0] == '"' && value[length - 1] == '"';
    char *decoded = g_uri_unescape_segment(value + is_text, value + length - is_text, NULL);
    return decoded && add(message, text, decoded, is_text);
}

static struct control_message *parse(char *line)
{
    static const char SPACES[] = " \r";
    char *rest = NULL;
    const char *word = strtok_r(line, SPACES, &rest);
    struct control_message *message = word ? control_message_new(word) : NULL;

    for (char *field; message && (field = strtok_r(NULL, SPACES, &rest));)
        if (!parse_field(message, field))
            g_clear_pointer(&message, control_message_free);
    return message;
}

bool control_message_take(GString *text, struct control_message **message)
{
    char *end = memchr(text->str, '\n', MIN(text->len, MAX_CONTROL_MESSAGE_BYTES));

    *message = NULL;
    if (!end)
        return text->len >= MAX_CONTROL_MESSAGE_BYTES;
    *end = '\0';
    if (strlen(text->str) == (size_t)(end - text->str))
        *message = parse(text->str);
    g_string_erase(text, 0, end + 1 - text->str);
    return true;
}

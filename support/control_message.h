/* One line of the control protocol (docs/sessions.md): a word, then fields, divided by spaces.
 *
 *     provider id=1 name="my%20server"
 *
 * Text is percent-encoded. The manager puts it in quotes, which tells it from numbers. */
#ifndef SUPPORT_CONTROL_MESSAGE_H
#define SUPPORT_CONTROL_MESSAGE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The first line of a client's connection. */
#define CONTROL_GREETING "control 1"

/* Room for the longest list of categories. */
enum { MAX_CONTROL_MESSAGE_BYTES = 1 << 20 };

struct field {
    char *key, *value;
    bool is_text;
};

struct message {
    char *word;
    GArray *fields; /* of struct field */
};

struct message *message_new(const char *word);
void message_free(struct message *message);

typedef struct message Message;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)

/* Each returns the message. NULL text adds nothing. */
struct message *message_add_text(struct message *message, const char *key, const char *text);
struct message *message_add_number(struct message *message, const char *key, uint64_t number);
struct message *message_add_fraction(struct message *message, const char *key, double number);

/* NULL if it has none such. */
const char *message_get(const struct message *message, const char *key);

static inline const struct field *message_field(const struct message *message, guint index)
{
    return &g_array_index(message->fields, struct field, index);
}

/* With its newline. */
void message_append_to(GString *text, const struct message *message);

/* Takes the first line out of `text`. False if that is not whole yet; otherwise `*message` is NULL
 * if the line is malformed or too long. */
bool message_take(GString *text, struct message **message);

#endif

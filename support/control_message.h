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
#define CONTROL_HANDSHAKE "control 1"

/* Room for the longest list of categories. */
enum { MAX_CONTROL_MESSAGE_BYTES = 1 << 20 };

struct control_field {
    char *key, *value;
    bool is_text;
};

struct control_message {
    char *word;
    GArray *fields; /* of struct control_field */
};

struct control_message *control_message_new(const char *word);
void control_message_free(struct control_message *message);

typedef struct control_message ControlMessage;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ControlMessage, control_message_free)

/* Each returns the message. NULL text adds nothing. */
struct control_message *control_message_add_text(struct control_message *message, const char *key,
                                                 const char *text);
struct control_message *control_message_add_number(struct control_message *message, const char *key,
                                                   uint64_t number);
struct control_message *control_message_add_fraction(struct control_message *message,
                                                     const char *key, double number);

/* NULL if it has none such. */
const char *control_message_get(const struct control_message *message, const char *key);

static inline const struct control_field *
control_message_field(const struct control_message *message, guint index)
{
    return &g_array_index(message->fields, struct control_field, index);
}

/* With its newline. */
void control_message_append_to(GString *text, const struct control_message *message);

/* Takes the first line out of `text`. False if that is not whole yet; otherwise `*message` is NULL
 * if the line is malformed or too long. */
bool control_message_take(GString *text, struct control_message **message);

#endif

/* One line of the control protocol (docs/formats.md): a word, then fields, separated by spaces.
 *
 *     provider id=1 name="my%20server"
 *
 * Text is percent-encoded. The manager puts it in quotes, so that it can be told from numbers.
 * Only one thread at a time may use a message. */
#ifndef SUPPORT_CONTROL_MESSAGE_H
#define SUPPORT_CONTROL_MESSAGE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A client sends this as its first line. */
#define CONTROL_HANDSHAKE "control 1"

/* This is enough for the longest list of categories. */
enum { MAX_CONTROL_MESSAGE_BYTES = 1 << 20 };

struct control_field {
    char *key, *value; /* the value is not encoded */
    bool is_text;      /* it is written in quotes */
};

struct control_message {
    char *word;
    GArray *fields; /* of struct control_field */
};

/* Copies `word`. The message owns its word and its fields. */
struct control_message *control_message_new(const char *word);
void control_message_free(struct control_message *message);

typedef struct control_message ControlMessage;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ControlMessage, control_message_free)

/* Each appends a copy of one field, and returns the message. If `text` is NULL, nothing is added. A
 * fraction is written with two decimals. */
struct control_message *control_message_add_text(struct control_message *message, const char *key,
                                                 const char *text);
struct control_message *control_message_add_number(struct control_message *message, const char *key,
                                                   uint64_t number);
struct control_message *control_message_add_fraction(struct control_message *message,
                                                     const char *key, double number);

/* Returns the value of the first field with that key, or NULL. The message owns it. */
const char *control_message_get(const struct control_message *message, const char *key);

static inline const struct control_field *
control_message_field(const struct control_message *message, guint index)
{
    return &g_array_index(message->fields, struct control_field, index);
}

/* Appends the message to `text` as one line, with its newline. */
void control_message_append_to(GString *text, const struct control_message *message);

/* Removes the first line from `text` and parses it into `*message`, which the caller frees. Returns
 * false if the line is not complete yet. Otherwise `*message` is NULL if the line is malformed or
 * too long. A line that is too long stays in `text`, so the caller must then stop reading. */
bool control_message_take(GString *text, struct control_message **message);

#endif

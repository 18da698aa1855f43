/* Prints the manager's answer to one request, as text or as JSON. An answer is a result, "ok" or
 * "error", and the items that came before it, such as a `provider` message for each process. */
#ifndef CLI_SESSION_ANSWER_H
#define CLI_SESSION_ANSWER_H

#include <stdio.h>

#include "support/control_message.h"

struct answer;

/* Returns an empty array that owns the messages added to it. */
GPtrArray *answer_new_items(void);

/* Takes ownership of `result` and of `items`, which is from answer_new_items. */
struct answer *answer_new(struct control_message *result, GPtrArray *items);

/* Makes an error that the command has found itself, in the form of one from the manager. */
struct answer *answer_new_error(const char *name, unsigned code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

void answer_free(struct answer *answer);

typedef struct answer Answer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Answer, answer_free)

/* Returns the name of the error, such as "BAD_REQUEST", or NULL if the request succeeded. */
const char *answer_error_name(const struct answer *answer);

/* Whether one of the items has this field with this value. */
bool answer_has_item(const struct answer *answer, const char *key, const char *value);

struct answer_format {
    bool is_json;
    FILE *stream;
    const char *items_key;      /* the items' key in JSON; NULL leaves them out */
    const char *const *columns; /* the items' fields that text shows; NULL leaves them out */
    bool shows_fields;          /* whether text shows the fields of the result */
};

/* Prints the answer and returns the exit status. In text, an error goes to standard error. */
int answer_show(const struct answer *answer, const struct answer_format *format);

/* Prints the fields of one message as a JSON object, on a line of its own. */
void answer_print_message_json(const struct control_message *message, FILE *stream);

#endif

/* The manager's answer to one request, and how it is shown. */
#ifndef CLI_SESSION_ANSWER_H
#define CLI_SESSION_ANSWER_H

#include <stdio.h>

#include "cli/session/connection.h"

struct answer {
    GPtrArray *items;               /* the messages that came before it, events apart */
    struct control_message *result; /* "ok" or "error" */
};

/* Sends the request, which it takes over. A connection that ends makes an error. */
struct answer answer_await(struct control_connection *connection, struct control_message *request);

/* An error of the command's own finding. */
struct answer answer_error(const char *name, unsigned code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

void answer_clear(struct answer *answer);

typedef struct answer Answer;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

/* How to show one. */
struct display {
    bool is_json;
    FILE *stream;
    const char *items_key;      /* in JSON; NULL leaves the items out */
    const char *const *columns; /* the items' fields in text; NULL leaves them out */
    bool shows_fields;          /* of the result, in text */
};

/* Returns the exit status. */
int answer_show(const struct answer *answer, const struct display *display);

/* On a line of its own. */
void control_message_print_json(const struct control_message *message, FILE *stream);

#endif

/* Carries out the requests of the control protocol (docs/formats.md). The exception is
 * `initialize`, which makes a client the session's owner and so is in control_server.c. Only the
 * main thread may call a handler. */
#ifndef MANAGER_CONTROL_REQUEST_HANDLERS_H
#define MANAGER_CONTROL_REQUEST_HANDLERS_H

#include "manager/control/deferred_replies.h"
#include "manager/output/recent_profile.h"

/* What a handler works on. It is valid only during the call. */
struct client_request {
    struct session *session;
    struct deferred_replies *deferred;
    struct client *client;
    const struct control_message *message;
    struct pending_request *pending; /* the handler replies to it, or defers it */
    struct recent_profile *recent;   /* the client's */
};

typedef void control_handler(const struct client_request *request);

/* Returns NULL if the message's word is unknown, or if it has a field that the word does not
 * take. */
control_handler *control_handler_for(const struct control_message *message);

#endif

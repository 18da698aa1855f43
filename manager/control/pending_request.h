/* A control request that has not been answered yet. Its one reply repeats
 * its word and its id. Only the main thread may call these functions. */
#ifndef MANAGER_CONTROL_PENDING_REQUEST_H
#define MANAGER_CONTROL_PENDING_REQUEST_H

#include "manager/control/client.h"
#include "support/session_state.h"

struct pending_request;

/* Copies `word` and `id`. Either is NULL if the request had none that could be used. */
struct pending_request *pending_request_new(struct client *client, const char *word,
                                            const char *id);

/* Frees a request without a reply, because its client has disconnected. */
void pending_request_free(struct pending_request *pending);

/* Returns NULL after pending_request_detach. */
struct client *pending_request_client(const struct pending_request *pending);

/* Forgets a client that has disconnected while work for it goes on. The reply will be discarded. */
void pending_request_detach(struct pending_request *pending);

/* Returns a new "ok" message, to be filled in and passed to pending_request_reply. */
struct control_message *pending_request_new_ok(const struct pending_request *pending);

/* Each function below sends the reply and frees `pending`. This one also frees `reply`. */
void pending_request_reply(struct pending_request *pending, struct control_message *reply);

/* `lines` is text for the user, and may be NULL. */
void pending_request_succeed(struct pending_request *pending, enum session_state state,
                             const char *lines);

/* `code` is Fuchsia's number for the error, or 0 if Fuchsia has no such error. */
void pending_request_fail(struct pending_request *pending, const char *name, unsigned code,
                          const char *text);
void pending_request_fail_uninitialized(struct pending_request *pending);
void pending_request_fail_terminating(struct pending_request *pending);
void pending_request_fail_aborted(struct pending_request *pending, const char *text);

/* Fails with BAD_REQUEST and disconnects the client, so `pending` must not have been detached. */
void pending_request_reject(struct pending_request *pending, const char *text);

#endif

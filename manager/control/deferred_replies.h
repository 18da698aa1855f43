/* Holds the control requests whose reply must wait for something to happen, and replies when it
 * has. Only the main thread may call these functions. */
#ifndef MANAGER_CONTROL_DEFERRED_REPLIES_H
#define MANAGER_CONTROL_DEFERRED_REPLIES_H

#include "manager/control/pending_request.h"
#include "manager/session/session.h"

enum awaited_event { AWAIT_START, AWAIT_STOP, AWAIT_END, AWAIT_ALERT, AWAITED_EVENTS };

struct deferred_replies;

/* `session` must outlive the result. */
struct deferred_replies *deferred_replies_new(struct session *session);

/* Call it only once the session is READY and the main loop has ended. */
void deferred_replies_free(struct deferred_replies *deferred);

/* Takes ownership of `pending`. Replies at once if the event has happened already. */
void deferred_replies_add(struct deferred_replies *deferred, struct pending_request *pending,
                          enum awaited_event event);

/* Starts to write a snapshot to `path`, and replies when that has ended. Takes ownership of
 * `pending`. */
void deferred_replies_add_snapshot(struct deferred_replies *deferred,
                                   struct pending_request *pending, const char *path);

/* Sends the replies that are due. Call it after each change of state and each alert. */
void deferred_replies_update(struct deferred_replies *deferred);

/* Drops the requests of a client that has disconnected, and cancels its snapshots. */
void deferred_replies_drop_client(struct deferred_replies *deferred, const struct client *client);

#endif

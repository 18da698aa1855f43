/* The client's end of the control protocol (docs/formats.md). */
#ifndef CLI_SESSION_CONNECTION_H
#define CLI_SESSION_CONNECTION_H

#include "cli/session/answer.h"

struct control_connection;

/* Connects and sends the handshake line. On failure it returns NULL, and stores an errno value in
 * `*failure`: EACCES if the socket is another user's, ECONNREFUSED if there is no such socket or
 * `socket_name` is NULL. */
struct control_connection *control_connect(const char *socket_name, int *failure);
void control_disconnect(struct control_connection *connection);

typedef struct control_connection ControlConnection;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ControlConnection, control_disconnect)

/* Sends `request` and frees it. If sending fails, the next control_receive returns NULL. */
void control_send(struct control_connection *connection, struct control_message *request);

/* Returns the next message, which the caller frees. Returns NULL if the connection has ended, the
 * line is malformed, or nothing has arrived for `seconds`. With 0 seconds there is no time-out. */
struct control_message *control_receive(struct control_connection *connection, int seconds);

/* These two are for a caller that polls. The second does not wait, and sets `*message` to NULL if
 * none has arrived. It returns false if the connection has ended or the line is malformed. */
int control_descriptor(const struct control_connection *connection);
bool control_receive_now(struct control_connection *connection, struct control_message **message);

/* Sends `request`, frees it and waits for the answer, which the caller frees. If the connection
 * ends first, the answer is the error DISCONNECTED. */
struct answer *control_ask(struct control_connection *connection, struct control_message *request);

/* Discards what the manager sends until `fd` is readable. Returns false if the connection ends
 * first. */
bool control_discard_until(struct control_connection *connection, int fd);

#endif

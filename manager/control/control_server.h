/* Serves the control protocol (docs/formats.md). It keeps the connected clients, passes each
 * request to its handler and announces each change of state. It ends the session if the client that
 * owns it disconnects, or if none initializes it. Only the main thread may call these functions. */
#ifndef MANAGER_CONTROL_CONTROL_SERVER_H
#define MANAGER_CONTROL_CONTROL_SERVER_H

#include "manager/session/session.h"

struct control_server;

/* `session` must outlive the server. */
struct control_server *control_server_new(struct session *session);

/* Tells the clients that the session is over, and disconnects them. */
void control_server_free(struct control_server *server);

/* Takes ownership of `fd`. The caller has checked that the peer is of our own user, and has read
 * the handshake line. `input` has the `size` bytes that were read after that line. */
void control_server_add_client(struct control_server *server, int fd, pid_t pid, const char *input,
                               size_t size);

#endif

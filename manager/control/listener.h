/* Accepts connections on the session's socket, checks the peer's user and reads the first line.
 * That line decides whether the connection goes to the control server or to the join handshake. No
 * peer can block the main loop. Only the main thread may call these functions. */
#ifndef MANAGER_CONTROL_LISTENER_H
#define MANAGER_CONTROL_LISTENER_H

#include "manager/control/control_server.h"

struct listener;

/* Takes ownership of `fd`, a listening socket. `session` and `server` must outlive the listener. */
struct listener *listener_new(int fd, struct session *session, struct control_server *server);

/* Closes the socket, and the connections that have not been handed on. */
void listener_free(struct listener *listener);

#endif

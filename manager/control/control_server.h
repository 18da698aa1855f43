/* Takes the requests of the control protocol (docs/sessions.md) to the controller, and answers
 * them, at once or when what they wait for has happened. For the main thread. */
#ifndef MANAGER_CONTROL_CONTROL_SERVER_H
#define MANAGER_CONTROL_CONTROL_SERVER_H

#include "manager/session/session.h"

struct control_server;

struct control_server *control_server_new(struct session *session);

/* Tells the clients that the session is over, and hangs up. */
void control_server_free(struct control_server *server);

/* Takes over a connection of our own user's, with what followed its greeting. */
void control_server_add_client(struct control_server *server, int fd, pid_t pid, const char *input,
                               size_t size);

#endif

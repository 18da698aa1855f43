/* Takes the requests of the control protocol (docs/sessions.md) to the controller, and answers
 * them, at once or when what they wait for has happened. For the main thread. */
#ifndef MANAGER_CONTROL_CONTROL_SERVER_H
#define MANAGER_CONTROL_CONTROL_SERVER_H

#include "manager/session/session.h"

struct desk;

struct desk *desk_new(struct session *session);

/* Tells the clients that the session is over, and hangs up. */
void desk_free(struct desk *desk);

/* Takes over a connection of our own user's, with what followed its greeting. */
void desk_admit(struct desk *desk, int fd, pid_t pid, const char *input, size_t size);

#endif

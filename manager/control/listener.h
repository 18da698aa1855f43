/* The session's socket: checks who connects, welcomes providers and waiters (see
 * protocol/rendezvous.h), and sends clients of the control protocol to the desk. No caller can hold
 * up the main loop. */
#ifndef MANAGER_CONTROL_LISTENER_H
#define MANAGER_CONTROL_LISTENER_H

#include "manager/control/control_server.h"

struct listener;

/* Takes over the descriptor. */
struct listener *listener_new(int fd, struct session *session, struct control_server *server);
void listener_free(struct listener *listener);

#endif

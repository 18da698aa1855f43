/* The session's socket: checks who connects, and welcomes providers and attendants (see
 * protocol/rendezvous.h). No client can hold up the main loop. */
#ifndef MANAGER_LISTENER_H
#define MANAGER_LISTENER_H

#include "manager/session.h"

struct listener;

/* Takes over the descriptor. */
struct listener *listener_new(int fd, struct session *session);
void listener_free(struct listener *listener);

#endif

/* The signals that ask the manager to end. For the main thread.
 *
 * A service manager sends one to every process at once, and the program's shutdown is still to be
 * recorded. So the manager writes the trace so far, in case SIGKILL follows, and goes on until the
 * programs have ended. A second SIGTERM or SIGINT ends the session at once. */
#ifndef MANAGER_SESSION_SIGNALS_H
#define MANAGER_SESSION_SIGNALS_H

#include "manager/session/session.h"

/* Call it before any thread starts. Returns a descriptor for signals_watch, or -1. */
int signals_take_over(void);

void signals_watch(struct session *session, int signal_fd);

#endif

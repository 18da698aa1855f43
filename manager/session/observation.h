/* The root of a private session, when it does not run our library: a process that was running
 * already, or a program that cannot take the preload. For the main thread. */
#ifndef MANAGER_SESSION_OBSERVATION_H
#define MANAGER_SESSION_OBSERVATION_H

#include "manager/session/session.h"

/* Call it when `fxtprof record` has begun to wait on `fd` for the exit message. If the session was
 * made to observe, it ends when the other end of `fd` is shut down. */
void observation_begin(struct session *session, int fd);

/* Call it before `fd` is closed. */
void observation_end(struct session *session);

#endif

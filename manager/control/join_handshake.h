/* The manager's side of the handshake in protocol/rendezvous.h. By it a traced process joins the
 * session, or `fxtprof record` becomes the waiter that will show the exit message. */
#ifndef MANAGER_CONTROL_JOIN_HANDSHAKE_H
#define MANAGER_CONTROL_JOIN_HANDSHAKE_H

#include "manager/session/session.h"

/* Replies on `fd` to `line`, the first that process `pid` sent, without its newline. A line that
 * is malformed or has the wrong key gets no reply. Returns true if the session has taken ownership
 * of `fd`; otherwise the caller closes it. Only the main thread may call it. */
bool join_handshake_serve(struct session *session, int fd, pid_t pid, const char *line);

#endif

/* Finds the sockets of this user's sessions. */
#ifndef CLI_SESSION_DISCOVERY_H
#define CLI_SESSION_DISCOVERY_H

#include <glib.h>
#include <sys/types.h>

/* Returns a new array of socket names, which it owns. Another user can create a socket with such a
 * name, so control_connect checks the owner. */
GPtrArray *session_sockets(void);

/* If `pid` is an `fxtprof record`, returns the program that it runs, since after
 * `fxtprof record ./server &` the shell knows only the former. Otherwise returns `pid`. */
pid_t session_program_of(pid_t pid);

/* Returns the socket name of a named session, or of the private session that a process belongs to.
 * Returns NULL if the name is invalid or the process is in no session. The caller frees it. */
char *session_socket_of(const char *name_or_pid);

/* Returns the socket name of the session, named or private, that is tracing this very process, or
 * NULL. The caller frees it. */
char *session_socket_tracing(pid_t pid);

#endif

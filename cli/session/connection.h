/* The command's end of the control protocol. */
#ifndef CLI_SESSION_CONNECTION_H
#define CLI_SESSION_CONNECTION_H

#include "support/control_message.h"

struct connection {
    int fd;
    GString *input;
};

/* The socket names of this user's sessions. */
GPtrArray *session_sockets(void);

/* The socket of the session with that name, or of the private one that the process with that pid is
 * in; NULL if it is in none. */
char *session_socket_of(const char *name_or_pid);

/* Returns 0 or a negative errno. Close it either way. */
int connection_open(struct connection *connection, const char *socket_name);
void connection_close(struct connection *connection);

/* Takes over the message. A failure shows in the next connection_receive. */
void connection_send(struct connection *connection, struct message *request);

/* NULL at the end of the connection, and after `seconds`, unless that is 0. */
struct message *connection_receive(struct connection *connection, int seconds);

#endif

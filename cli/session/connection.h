/* The command's end of the control protocol. */
#ifndef CLI_SESSION_CONNECTION_H
#define CLI_SESSION_CONNECTION_H

#include "support/control_message.h"

struct control_connection {
    int fd;
    GString *input;
};

/* The socket names of this user's sessions. */
GPtrArray *session_sockets(void);

/* The socket of the session with that name, or of the private one that the process with that pid is
 * in; NULL if it is in none. */
char *session_socket_of(const char *name_or_pid);

/* Returns 0 or a negative errno. Close it either way. */
int control_connect(struct control_connection *connection, const char *socket_name);
void control_disconnect(struct control_connection *connection);

/* Takes over the message. A failure shows in the next control_receive. */
void control_send(struct control_connection *connection, struct control_message *request);

/* NULL at the end of the connection, and after `seconds`, unless that is 0. */
struct control_message *control_receive(struct control_connection *connection, int seconds);

#endif

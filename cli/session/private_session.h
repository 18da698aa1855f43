/* Starts the manager of a private session, with this command as its waiter. */
#ifndef CLI_SESSION_PRIVATE_SESSION_H
#define CLI_SESSION_PRIVATE_SESSION_H

#include <sys/types.h>

#include "protocol/rendezvous.h"

/* `mode`, `root` and `words` are the manager's arguments. Returns the connection on which the exit
 * message will come, or -1 after saying why not. */
int private_session_start(const char *manager, const char *mode, pid_t root, char **words,
                          struct session_link *link, int *supervisor);

#endif

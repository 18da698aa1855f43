/* Finding a session, or starting a private one. */
#ifndef LIBPROFILE_JOIN_H
#define LIBPROFILE_JOIN_H

#include "protocol/layout.h"
#include "protocol/rendezvous.h"

/* Joins the session that the environment names, or else starts one and names it there for our
 * descendants. `*keeper` is the pid of the keeper if one was started. On failure the user
 * has been told why, and the result is NULL. */
struct control *join_session(struct welcome *welcome, int *keeper);

#endif

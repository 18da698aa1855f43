/* Finding a session, or starting a private one. */
#ifndef LIBPROFILE_JOIN_H
#define LIBPROFILE_JOIN_H

#include "protocol/layout.h"
#include "protocol/rendezvous.h"

/* Joins the session that the environment names, or else starts one and names it there for our
 * descendants. `*keeper` is the pid of the keeper if one was started. On failure the user
 * has been told why, and the result is NULL. */
struct control *join_session(struct welcome *welcome, int *keeper);

/* Whether that session is a named one, which need not exist yet, and may be joined again. */
bool join_is_by_name(void);

/* One more try at it. Safe in a hook, and silent. */
struct control *join_again(struct welcome *welcome);

#endif

/* Finding a session, or starting a private one. */
#ifndef LIBPROFILE_PROCESS_JOIN_H
#define LIBPROFILE_PROCESS_JOIN_H

#include "protocol/layout.h"
#include "protocol/rendezvous.h"

/* Joins the session that the environment names, or else starts one and names it there for our
 * descendants. `*supervisor` is the pid of the supervisor if one was started. On failure the user
 * has been told why, and the result is NULL. */
struct control *join_session(struct join_reply *reply, int *supervisor);

/* Whether that session is a named one, which need not exist yet, and may be joined again. */
bool join_is_by_name(void);

/* One more try at it. Safe in a hook, and silent. */
struct control *join_again(struct join_reply *reply);

#endif

/* Finding a session, or starting a private one. */
#ifndef LIBPROFILE_PROCESS_JOIN_H
#define LIBPROFILE_PROCESS_JOIN_H

#include "protocol/layout.h"
#include "protocol/rendezvous.h"

/* Call it first. Returns false, after saying so, if joining would make a system call for which a
 * seccomp filter kills the process. */
bool join_is_permitted(void);

/* Joins the session that the environment names. If there is none, it starts one, names it there for
 * our descendants, and sets `*supervisor` to the pid of the manager's supervisor. Returns the
 * control area, or NULL after telling the user why it failed. Call it once, at start-up. */
struct control *join_session(struct join_reply *reply, int *supervisor);

/* Whether that session is a named one, which need not exist yet, and may be joined again. */
bool join_is_by_name(void);

/* Tries once more to join the named session, and returns NULL, silently, if it is not there. Safe
 * in a hook. */
struct control *join_again(struct join_reply *reply);

#endif

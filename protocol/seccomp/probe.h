/* Finds out which of our system calls an inherited seccomp filter answers by killing the caller, as
 * systemd's SystemCallFilter does. A filter cannot be read without privilege, so a child process
 * tries the calls. The result is in `fatal_calls` (base/fatal_calls.h).
 *
 * Every call that we make beyond those of the dynamic loader needs a row in probe.c.
 *
 * Nothing here allocates or touches errno. */
#ifndef PROTOCOL_SECCOMP_PROBE_H
#define PROTOCOL_SECCOMP_PROBE_H

#include <stdbool.h>

#include "protocol/line.h"

/* Each role needs the calls of those before it too. */
enum call_role { ROLE_PROVIDER, ROLE_MANAGER, ROLE_OPTIONAL };

#define SECCOMP_REFUSAL "a seccomp filter forbids a system call that tracing needs"

/* Makes no child unless there may be a filter. Only the first call does anything. */
void seccomp_probe(void);

/* Adds the names of the fatal calls that the role needs, and returns whether there are any. */
bool seccomp_list_fatal(enum call_role role, struct line *names);

#endif

/* What a seccomp filter or a limit on descriptors means for a session. */
#ifndef MANAGER_SESSION_HOST_LIMITS_H
#define MANAGER_SESSION_HOST_LIMITS_H

#include "manager/state/recording.h"

/* Returns false if the manager cannot work here. It would otherwise fail later, unable to say
 * why. */
bool host_limits_check(GError **error);

/* Notes the optional system calls that the manager does without. */
void host_limits_note(struct recording *recording);

#endif

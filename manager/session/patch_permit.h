/* Whether a thread may try to make its code writable. A refusal by the kernel does no harm, but a
 * seccomp filter may answer by killing the process. For the main thread. */
#ifndef MANAGER_SESSION_PATCH_PERMIT_H
#define MANAGER_SESSION_PATCH_PERMIT_H

#include <stdbool.h>
#include <sys/types.h>

/* True if the thread has no filter, or only filters that the manager inherited too and has found
 * harmless. `tid` is in the thread's own pid namespace, or 0 if the process knows that it may not.
 */
bool patch_is_permitted(pid_t pid, pid_t tid);

/* The number of filters that the text of a thread's status file shows. */
long patch_permit_filters(const char *status);

#endif

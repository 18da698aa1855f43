/* Starts a manager where the program will not notice it.
 *
 * A double fork is not enough: the orphan comes back to a subreaper's wait(). So the caller clones
 * a supervisor whose exit raises no signal, which wait() ignores unless asked with __WCLONE. The
 * supervisor never execs, since that would make it an ordinary child; it forks the manager and
 * stays its parent to the end.
 *
 * Nothing here allocates or touches errno. Failures are negative errno values. */
#ifndef PROTOCOL_LAUNCH_H
#define PROTOCOL_LAUNCH_H

#include <limits.h>
#include <stdbool.h>

#include "protocol/rendezvous.h"

#define MANAGER_NAME "fxtprof-manager"
#define LIBRARY_NAME "libfxtprof.so"

/* The manager finds its listening socket here, and its link in LINK_VARIABLE. */
enum { MANAGER_LISTEN_FD = 3 };

/* Finds the manager's path, given the library or the command open at `fd`. It looks beside that
 * file, as in a build tree, and then where `make install` would have put it. `fallback` is that
 * file's path, for when /proc cannot tell. On failure it returns false, and `path` is the last
 * place tried. */
bool launch_find_manager(int fd, const char *fallback, char path[PATH_MAX]);

/* The same for the library, from the command. */
bool launch_find_library(int fd, const char *fallback, char path[PATH_MAX]);

/* The same for any file, at a path that is relative to that file's folder. */
bool launch_find_beside(int fd, const char *fallback, const char *relative, char path[PATH_MAX]);

/* Runs `arguments`, the manager's path first, with the caller's environment less the preload.
 * Returns the supervisor's pid. The link's socket takes connections from then on. */
int launch_manager(const char *const *arguments, const struct session_link *link);

/* Waits until the supervisor, and so the manager, has ended. */
void launch_reap(int supervisor);

#endif

/* Tells the manager which files are mapped where. */
#ifndef LIBPROFILE_PROCESS_MODULES_H
#define LIBPROFILE_PROCESS_MODULES_H

#include <stdbool.h>

/* Reports what was loaded or unloaded since the last call. It takes the loader's lock, so call it
 * only where the program is taking that anyway. */
void modules_publish_changes(void);

/* Reports every loaded module, to a session that has just been joined. */
void modules_publish_all(void);

/* Call these around a fork. Publishing holds the loader's lock while it waits for the manager, and
 * a child forked then would find it locked for good. So each waits for the other. */
void modules_before_fork(void);
void modules_after_fork(bool in_child);

#endif

/* Keeps the manager told of which files are mapped where. */
#ifndef LIBPROFILE_PROCESS_MODULES_H
#define LIBPROFILE_PROCESS_MODULES_H

#include <stdbool.h>

/* Reports what was loaded or unloaded since the last call. It takes the loader's lock, so call it
 * only where the program is taking that anyway. */
void modules_publish_changes(void);

/* The same for a session that has heard of none yet. */
void modules_publish_all(void);

/* Publishing holds a lock of the loader's while it waits for the manager, and a forked child would
 * find that locked for good. These keep the two apart. */
void modules_before_fork(void);
void modules_after_fork(bool in_child);

#endif

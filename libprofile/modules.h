/* Keeps the manager told of which files are mapped where. */
#ifndef LIBPROFILE_MODULES_H
#define LIBPROFILE_MODULES_H

/* Reports what was loaded or unloaded since the last call. It takes the loader's lock, so call it
 * only where the program is taking that anyway. */
void modules_publish_changes(void);

#endif

/* Temporary files without a name, for data that is too large for memory or must be read twice. They
 * are deleted when closed, even if the process is killed. */
#ifndef FXT_FILE_SCRATCH_H
#define FXT_FILE_SCRATCH_H

#include <glib.h>

/* Returns $TMPDIR, or else /var/tmp, since /tmp is often held in memory. */
const char *scratch_folder(void);

/* Returns a descriptor for reading and writing, or -1 with both `error` and errno set. */
int scratch_file_open(GError **error);

/* Returns a path in /proc that opens the file again, for g_free. */
char *path_of_descriptor(int fd);

#endif

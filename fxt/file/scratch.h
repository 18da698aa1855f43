/* Nameless files, for what is too large for memory or must be read twice. They vanish when closed,
 * even if the process is killed. */
#ifndef FXT_FILE_SCRATCH_H
#define FXT_FILE_SCRATCH_H

#include <glib.h>

/* $TMPDIR, or else /var/tmp, as /tmp is often memory. */
const char *scratch_folder(void);

/* A descriptor for reading and writing, or -1 with both `error` and errno set. */
int scratch_file_open(GError **error);

/* The path by which an open file is opened anew, for g_free. */
char *path_of_descriptor(int fd);

#endif

/* Where the trace goes. It is opened when the session starts, so that a missing or read-only folder
 * is known before the program runs, and so that the program may change its directory. For the main
 * thread. */
#ifndef MANAGER_OUTPUT_DESTINATION_H
#define MANAGER_OUTPUT_DESTINATION_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#include "fxt/file/output.h"

/* The rank that mpirun or srun gave this process, or NULL. */
const char *launcher_rank(void);

/* Expands %n, %p, %h, %r and %%. Under a launcher, a name that would be the same for all ranks gets
 * the host and the rank added. */
char *destination_path(const char *pattern, const char *program, pid_t pid);

struct destination {
    char *path;
    int fd;
    bool is_file;              /* not a pipe or a device, which can take only one trace */
    struct fxt_output *output; /* NULL for a file that is written in place */
    bool has_folder;           /* other files can go beside it */
    int deferred_fd;           /* see destination_defer; else 0 */
    off_t published_size;
};

/* With `in_place` the file has its name from the start; otherwise only once it is committed. Paths
 * such as /dev/stdout mean the descriptors of process `pid`. */
struct destination *destination_open(const char *path, bool in_place, pid_t pid, GError **error);

/* Makes `fd` a temporary file, which is copied to the pipe or device only at the commit. */
bool destination_defer(struct destination *destination, GError **error);

/* Gives a file its name now. What is written afterwards is added to it in place. */
bool destination_publish(struct destination *destination, GError **error);

/* Takes back what was written since the last publication, if that can be done. */
void destination_retract(struct destination *destination);

/* Copies the first `size` bytes of `from`, which must be a file or deferred. */
bool destination_copy(const struct destination *from, off_t size, struct destination *to,
                      GError **error);

/* Each of these frees the destination. */
bool destination_commit(struct destination *destination, GError **error);
void destination_discard(struct destination *destination);

#endif

/* Where the trace goes. It is opened when the session starts, so that a missing or read-only folder
 * is known before the program runs, and so that the program may change its directory. For the main
 * thread. */
#ifndef MANAGER_OUTPUT_DESTINATION_H
#define MANAGER_OUTPUT_DESTINATION_H

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "fxt/file/output.h"
#include "manager/output/disk_fit.h"

struct destination {
    char *path;
    int fd;
    bool is_file;              /* not a pipe or a device, which can take only one trace */
    struct fxt_output *output; /* NULL if the path names a descriptor */
    bool has_folder;           /* other files can go beside it */
    int deferred_fd;           /* see destination_defer; else 0 */
    off_t published_size;
    struct stat recognized; /* see destination_recognize_file */
};

/* A file gets its name only when it is published or committed. Paths such as /dev/stdout mean the
 * descriptors of process `pid`. */
struct destination *destination_open(const char *path, pid_t pid, GError **error);

/* Lets the file be seen as it grows: under its own name if that is free, and otherwise beside the
 * file that has it. */
bool destination_show_progress(struct destination *destination, GError **error);

/* Makes `fd` a temporary file, which is copied to the pipe or device only at the commit. */
bool destination_defer(struct destination *destination, GError **error);

/* How much more can be written. */
struct disk_space destination_room(const struct destination *destination);

/* Whether publishing or committing would replace a trace that has something in it. */
bool destination_would_replace_trace(const struct destination *destination);

/* Fails if it would. Call it before a trace with nothing in it is published or committed. */
bool destination_accept_empty(const struct destination *destination, GError **error);

/* The second says whether someone else has put a file at the path since it was opened or published,
 * or since the first was called. */
void destination_recognize_file(struct destination *destination);
bool destination_was_taken(const struct destination *destination);

/* Gives a file its name now. What is written afterwards is added to it. */
bool destination_publish(struct destination *destination, GError **error);

/* Takes back what was written since the last publication, if that can be done. */
void destination_retract(struct destination *destination);

/* Copies the first `size` bytes of `from`, which must be a file or deferred. */
bool destination_copy(const struct destination *from, off_t size, struct destination *to,
                      GError **error);

/* Each of these frees the destination. The last is as fxt_output_abandon. */
bool destination_commit(struct destination *destination, GError **error);
void destination_discard(struct destination *destination);
char *destination_abandon(struct destination *destination);

#endif

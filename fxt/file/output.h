/* An output file that is never seen half written: it takes its name only when committed, and
 * leaves nothing behind otherwise, even if the process is killed. A pipe, a device or "-"
 * (standard output) is written to directly and never replaced.
 *
 * If the name ends in ".gz", the caller writes to a plain temporary file, which is compressed when
 * it takes the name. */
#ifndef FXT_FILE_OUTPUT_H
#define FXT_FILE_OUTPUT_H

#include <glib.h>
#include <stdbool.h>

struct fxt_output;

bool fxt_output_name_is_compressed(const char *path);

/* Symbolic links and permissions have the same effect as in a shell's redirection. Returns NULL,
 * with `error` set, on failure. */
struct fxt_output *fxt_output_open(const char *path, GError **error);

/* The same, but it never compresses. It is for a format that does so itself. */
struct fxt_output *fxt_output_open_verbatim(const char *path, GError **error);

int fxt_output_fd(const struct fxt_output *output);

/* False for a pipe, a device or a descriptor that was passed in. */
bool fxt_output_is_file(const struct fxt_output *output);

/* Whether it has yet to take its name, and another file has that now. */
bool fxt_output_would_replace(const struct fxt_output *output);

/* Gives the name to what has been written so far, and stays open. An uncompressed file then grows
 * under that name. If it is replaced or deleted, the next publication or the commit restores it. */
bool fxt_output_publish(struct fxt_output *output, GError **error);

/* Lets an uncompressed file be seen until it takes its name, as NAME.NUMBER.part. */
void fxt_output_show_progress(struct fxt_output *output);

/* These close and free `output`. The first gives the file its name. The second deletes it, unless
 * it has been published. The third is like the second, but it keeps a .part file, and returns its
 * name for g_free, or NULL. */
bool fxt_output_commit(struct fxt_output *output, GError **error);
void fxt_output_discard(struct fxt_output *output);
char *fxt_output_abandon(struct fxt_output *output);

#endif

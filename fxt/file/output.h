/* An output file that is never seen half written: it takes its name only when committed, and
 * leaves nothing behind otherwise, even if the process is killed. A pipe, a device or "-"
 * (standard output) is written to directly and never replaced. */
#ifndef FXT_FILE_OUTPUT_H
#define FXT_FILE_OUTPUT_H

#include <glib.h>
#include <stdbool.h>

struct fxt_output;

/* Symbolic links and permissions have the same effect as in a shell's redirection. Returns NULL,
 * with `error` set, on failure. */
struct fxt_output *fxt_output_open(const char *path, GError **error);
int fxt_output_fd(const struct fxt_output *output);

/* Both close and free `output`. The first gives the file its name; the second deletes it. */
bool fxt_output_commit(struct fxt_output *output, GError **error);
void fxt_output_discard(struct fxt_output *output);

#endif

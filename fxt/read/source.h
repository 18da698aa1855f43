/* The bytes of a file or pipe, inflated if they are gzip. */
#ifndef FXT_READ_SOURCE_H
#define FXT_READ_SOURCE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct fxt_source;

/* Opens a file, or standard input for "-". Returns NULL, with `error` set, on failure. */
struct fxt_source *fxt_source_open(const char *path, GError **error);

/* Opens the same regular file again, even if another has taken its name. */
struct fxt_source *fxt_source_reopen(const struct fxt_source *source, GError **error);
void fxt_source_close(struct fxt_source *source);

/* Reads at most `size` bytes and returns their number: 0 at the end, -1 with `error` set. */
ssize_t fxt_source_read(struct fxt_source *source, void *buffer, size_t size, GError **error);

/* Moves forward without reading. Returns false where it cannot, as in a pipe or a gzip file. */
bool fxt_source_seek(struct fxt_source *source, uint64_t bytes);

/* Returns the path, or "standard input", for use in messages. */
const char *fxt_source_name(const struct fxt_source *source);

/* Returns how many gzip members have been started, or 0 for a plain file. */
uint64_t fxt_source_gzip_members(const struct fxt_source *source);

/* Returns whether the file ended in the middle of a gzip member. */
bool fxt_source_is_truncated(const struct fxt_source *source);

/* Returns the share of the file that has been read, from 0 to 1, or a negative number if its size
 * is unknown. */
double fxt_source_progress(const struct fxt_source *source);

#endif

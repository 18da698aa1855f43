/* The bytes of a file or pipe, inflated if they are gzip. */
#ifndef FXT_READ_SOURCE_H
#define FXT_READ_SOURCE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct fxt_source;

/* "-" is standard input. */
struct fxt_source *fxt_source_open(const char *path, GError **error);
void fxt_source_close(struct fxt_source *source);

/* At most `size` bytes; 0 at the end, -1 with `error` set. */
ssize_t fxt_source_read(struct fxt_source *source, void *buffer, size_t size, GError **error);

/* Moves forward without reading. False where that cannot be done, as in a pipe or gzip. */
bool fxt_source_seek(struct fxt_source *source, uint64_t bytes);

/* For messages. */
const char *fxt_source_name(const struct fxt_source *source);

/* How many have been begun; 0 for a plain file. */
uint64_t fxt_source_gzip_members(const struct fxt_source *source);

/* Whether the end came in the middle of a gzip stream. */
bool fxt_source_is_truncated(const struct fxt_source *source);

/* From 0 to 1; negative when the size is unknown. */
double fxt_source_progress(const struct fxt_source *source);

#endif

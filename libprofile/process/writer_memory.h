/* The memory of a writer and its buffer, and what becomes of it in a forked child. */
#ifndef LIBPROFILE_PROCESS_WRITER_MEMORY_H
#define LIBPROFILE_PROCESS_WRITER_MEMORY_H

#include "libprofile/buffer/buffer_writer.h"

/* A blank writer with the buffer that was granted; NULL, with a note of the loss, on failure. */
struct buffer_writer *writer_memory_new(const struct buffer_grant *grant);
void writer_memory_free(struct buffer_writer *writer);

/* As writer_memory_new, for the first thread of a process. A forked child drops all that it
 * inherited, so that a chain of forks does not pile it up. Only the addresses of `own`, the forking
 * thread's, are used again: the fork may have come from a signal handler that interrupted a hook.
 */
struct buffer_writer *writer_memory_first(const struct buffer_grant *grant,
                                          struct buffer_writer *own);

#endif

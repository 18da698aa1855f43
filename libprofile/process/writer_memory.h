/* The memory of a writer and its buffer, and what becomes of it in a forked child. */
#ifndef LIBPROFILE_PROCESS_WRITER_MEMORY_H
#define LIBPROFILE_PROCESS_WRITER_MEMORY_H

#include "libprofile/buffer/buffer_writer.h"

/* Maps the granted buffer and returns a new writer for it. On failure it adds a diagnostic and
 * returns NULL. */
struct buffer_writer *writer_memory_new(const struct buffer_grant *grant);
/* Unmaps the writer and its buffer. */
void writer_memory_free(struct buffer_writer *writer);

/* As writer_memory_new, for the first thread of a process. A forked child unmaps all the writers
 * that it inherited, so that a chain of forks does not pile them up. The exception is `own`, the
 * forking thread's, whose addresses are reused. The fork may have come from a signal handler, and
 * the hook that it interrupted still holds them. */
struct buffer_writer *writer_memory_first(const struct buffer_grant *grant,
                                          struct buffer_writer *own);

#endif

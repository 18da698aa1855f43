/* Gives each thread a writer, and passes it on to another when the thread is gone. */
#ifndef LIBPROFILE_PROCESS_WRITER_POOL_H
#define LIBPROFILE_PROCESS_WRITER_POOL_H

#include "libprofile/buffer/buffer_writer.h"

/* Starts an empty pool, for a new process or a forked child, and gives the calling thread the
 * buffer that came with the provider. */
void writer_pool_start(const struct buffer_grant *first_buffer);

/* The same for a process that joins late, whose other threads may be using the old pool. */
void writer_pool_restart(const struct buffer_grant *first_buffer);

/* Leaves the calling thread without a writer, and free to take one. */
void writer_pool_unbind(void);

/* Gives the calling thread a writer; NULL if it is to stay untraced. */
struct buffer_writer *writer_pool_take(void);

/* The writer of the thread whose kernel id is `tid`; NULL if it has none, or is ending. */
struct buffer_writer *writer_pool_find(uint32_t tid);

/* Prepares a writer for the calling thread, whose kernel id is `tid`. */
void writer_assign_thread(struct buffer_writer *writer, uint32_t tid);

/* The buffer id of the calling thread or, in a new child, of the thread that forked. It is
 * MAX_BUFFERS if there is none. */
uint32_t writer_buffer_id(void);

#endif

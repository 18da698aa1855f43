/* Gives each thread a recorder, and passes it on to another when the thread is gone. */
#ifndef LIBPROFILE_PROCESS_WRITER_POOL_H
#define LIBPROFILE_PROCESS_WRITER_POOL_H

#include "libprofile/buffer/buffer_writer.h"

/* Starts an empty pool, for a new process or a forked child, and gives the calling thread the
 * buffer that came with the provider. */
void recorder_pool_start(const struct buffer_grant *first_buffer);

/* The same for a process that joins late, whose other threads may be using the old pool. */
void recorder_pool_restart(const struct buffer_grant *first_buffer);

/* Leaves the calling thread without a recorder, and free to take one. */
void recorder_pool_unbind(void);

/* Gives the calling thread a recorder; NULL if it is to stay untraced. */
struct recorder *recorder_pool_take(void);

/* Readies a recorder to write as the calling thread. */
void recorder_introduce_thread(struct recorder *recorder, uint32_t tid);

/* The buffer of the calling thread or, in a new child, of the thread that forked; MAX_BUFFERS if
 * none.
 */
uint32_t recorder_buffer_id(void);

#endif

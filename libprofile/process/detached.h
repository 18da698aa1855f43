/* A program that names a session is on standby whenever that session does not exist: before it is
 * made, and between one of that name and the next.
 *
 * Each thread then has a writer in private memory, which records nothing but keeps its shadow
 * stack. The hook mode of its buffer is always stale, so every hook comes here, where one thread in
 * a while looks for the session. Once the process has joined, each thread moves its stack to a real
 * buffer at its next hook. */
#ifndef LIBPROFILE_PROCESS_DETACHED_H
#define LIBPROFILE_PROCESS_DETACHED_H

#include "libprofile/buffer/buffer_writer.h"

/* From now on `join` is called to look, with signals blocked, and by one thread at a time. */
void detached_start(void (*join)(void));

/* For a process that may make no more system calls. */
void detached_cancel(void);

/* Whether the process has no session now, and will look for one. */
bool process_is_detached(void);

/* For a thread whose writer has no buffer, or a stale hook mode. Gives the one that it is to use
 * from now on, which may be the same, or NULL for none. */
struct buffer_writer *detached_update(struct buffer_writer *writer);

#endif

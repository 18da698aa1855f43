/* A program that names a session is detached whenever that session does not exist: before it is
 * created, and between one session of that name and the next.
 *
 * Each thread then has a writer in private memory, which records nothing but keeps the shadow
 * stack. Its hook mode is always stale, so every hook calls detached_update, where one thread now
 * and then polls for the session. Once the process has joined, each thread moves its shadow stack
 * to a real buffer at its next hook. */
#ifndef LIBPROFILE_PROCESS_DETACHED_H
#define LIBPROFILE_PROCESS_DETACHED_H

#include "libprofile/buffer/buffer_writer.h"

/* Starts polling. `join` tries to join the session. It is called with signals blocked, and by one
 * thread at a time. */
void detached_start(void (*join)(void));

/* Stops polling, for a process that may make no more system calls. */
void detached_cancel(void);

/* Whether the process has no session now, and will look for one. */
bool process_is_detached(void);

/* Call this when the thread's writer is NULL or has a stale hook mode. Returns the writer that the
 * thread is to use from now on, which may be the same one, or NULL if it has none. */
struct buffer_writer *detached_update(struct buffer_writer *writer);

#endif

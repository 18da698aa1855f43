/* This process as a provider: joining a session, forking and ending. */
#ifndef LIBPROFILE_PROCESS_H
#define LIBPROFILE_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/requests.h"

/* Joins a session. The first call that finds libc ready does the work; the rest return at once. */
void process_start(void);

/* Whether this process is part of a live session. In a child that was forked behind our back, the
 * first call makes it so. */
bool process_is_traced(void);

/* link_request on this process's behalf; -1 if it is not traced. */
int process_request(enum request_kind kind, const void *body, size_t size, void *answer,
                    size_t answer_room);

/* Has the trace and the exit message say something; `lost` counts what they will be missing. */
void process_note(const char *text, uint64_t lost);

/* Around anything that forks. Before it, the manager makes the child's provider, so that the
 * session outlives a parent that exits at once. `pid` is what the fork returned. */
void process_before_fork(void);
void process_after_fork(long pid);

/* Ends the tracing of this process. The session's root waits here until the trace is written. */
void process_exit(int status);

#endif

/* This process as a provider: joining a session, forking and ending. */
#ifndef LIBPROFILE_PROCESS_PROCESS_H
#define LIBPROFILE_PROCESS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/requests.h"

struct traced_process;

/* Joins a session. The first call that finds libc ready does the work; the rest return at once. */
void process_start(void);

/* Whether this process is part of a live session. In a child that was forked behind our back, the
 * first call makes it so. */
bool process_is_traced(void);

/* link_request on this process's behalf; -1 if it is not traced. */
int process_request(enum request_kind kind, const void *body, size_t size, void *answer,
                    size_t answer_capacity);

/* Has the trace and the exit message say something; `lost` counts what they will be missing. */
void process_add_diagnostic(const char *text, uint64_t lost);

/* The process that the caller runs in, which may be a VM child (see vm_child.h). */
struct traced_process *this_process(void);

uint32_t process_provider(void);

/* What the trace calls a thread of this process. Inside a pid namespace ids are not unique. */
uint32_t process_public_tid(uint32_t tid);

/* Tells the manager that the caller is the process that the grant was for; false if it refuses. */
bool process_register(struct traced_process *self, const struct provider_grant *grant);

/* In a forked child that has yet to become a provider. */
void process_restart_in_child(void);

/* After REQUEST_EXEC, for an exec that has returned. */
void process_resume_after_exec(void);

/* Ends the tracing of this process. The session's root waits here until the trace is written. */
void process_exit(int status);

/* Has that done after the handlers of quick_exit. */
void process_expect_quick_exit(int status);

/* The same for a process that goes on under a seccomp filter: after this, the runtime makes no
 * system call, and the calling thread does not read the cycle counter. */
void process_confine(void);

#endif

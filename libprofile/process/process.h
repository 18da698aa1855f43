/* This process as a provider: joining a session, forking and ending. Any thread may call these
 * functions. */
#ifndef LIBPROFILE_PROCESS_PROCESS_H
#define LIBPROFILE_PROCESS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/requests.h"

struct traced_process;

/* Joins a session. The first call that finds libc ready does the work; the rest return at once. */
void process_start(void);

/* Whether this process is part of a running session. In a child whose fork no hook saw, the first
 * call joins the session. */
bool process_is_traced(void);

/* Whether it has been part of a session that patches functions ever since the library started. */
bool process_may_be_patched(void);

/* The thread to name in a request to patch: this one, or 0 if an inherited seccomp filter would
 * kill it for that. The manager refuses 0, and reports it. */
uint32_t process_thread_to_patch(void);

/* link_request on this process's behalf; -1 if it is not traced. */
int process_request(enum request_kind kind, const void *body, size_t size, void *answer,
                    size_t answer_capacity);

/* The same as link_request, but the wait for the answer counts as one for the manager. */
int provider_request(uint32_t provider, enum request_kind kind, const void *body, size_t size,
                     void *answer, size_t answer_capacity);

/* Adds a message to the trace and the exit message. `lost` counts the things that it says are
 * missing. */
void process_add_diagnostic(const char *text, uint64_t lost);

/* The process that the caller runs in, which may be a VM child (see vm_child.h). */
struct traced_process *this_process(void);

/* The provider id of this_process, or 0 if it has none. */
uint32_t process_provider(void);

/* The id under which the trace shows a thread of this process. It differs from `tid` inside a pid
 * namespace, where ids are not unique. */
uint32_t process_public_tid(uint32_t tid);

/* Tells the manager that the caller is the process that the grant was for, and fills in `self`.
 * Returns false if the manager refuses. */
bool process_register(struct traced_process *self, const struct provider_grant *grant);

/* Makes a newly forked child a provider. */
void process_restart_in_child(void);

/* Tells the manager that the exec which REQUEST_EXEC announced has failed. */
void process_resume_after_exec(void);

/* Ends the tracing of this process. The session's root waits here until the trace is written. */
void process_exit(int status);

/* Arranges for process_exit to get this status, after the handlers of quick_exit. */
void process_expect_quick_exit(int status);

/* Ends the tracing of a process that is about to install a seccomp filter. After this the runtime
 * makes no system call, and the calling thread does not read the cycle counter. */
void process_confine(void);

#endif

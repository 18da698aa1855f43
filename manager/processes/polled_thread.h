/* One thread of a traced process, as the wait poller sees it. For the main thread. */
#ifndef MANAGER_PROCESSES_POLLED_THREAD_H
#define MANAGER_PROCESSES_POLLED_THREAD_H

#include "manager/observe/wait_finder.h"
#include "manager/processes/provider.h"

struct polled_thread {
    uint32_t tid;                 /* as in its buffer; see protocol/public_tid.h */
    pid_t os_tid;                 /* the kernel's, in our namespace; 0 until known */
    struct thread_buffer *buffer; /* NULL if it has none */
    uint32_t serial;              /* of the buffer's writer */
    char name[THREAD_NAME_BYTES]; /* known only without a buffer */
    bool was_polled, is_gone;
    bool was_there; /* when its process was first listed, so it may have been blocked all along */

    uint64_t polled_ns; /* when it was last polled, or is first known not to have been */
    int64_t switches;   /* the kernel's count at that poll; -1 if unknown */
    bool is_in_polled_wait;
    struct polled_wait wait;
    uint64_t hooked_call; /* the buffer's `blocking_call` at that poll */

    /* A wait that lasts is looked at, less and less often, for the process that it depends on. */
    uint64_t waiting_since, next_look;
};

struct poll_context {
    struct wait_finder *finder;
    GHashTable *providers; /* by pid */
    uint64_t next_look;    /* no thread is looked at before this, since a look may be costly */
};

/* Returns the `tid` of the thread that the process itself knows as `own_tid`, or 0 for 0. */
uint32_t polled_thread_id(const struct provider *provider, pid_t own_tid);

/* Adds what it finds to the process's poll log. */
void polled_thread_poll(struct polled_thread *thread, const struct provider *provider,
                        struct poll_context *context);

/* Call it when the thread is known to have run. */
void polled_thread_end_wait(struct polled_thread *thread, const struct provider *provider);

#endif

/* Reads where a thread of another process is blocked, without stopping it. */
#ifndef MANAGER_OBSERVE_BLOCKED_THREAD_H
#define MANAGER_OBSERVE_BLOCKED_THREAD_H

#include <sys/types.h>

#include "manager/unwind/sampled_thread.h"

/* No code or stack is at this address, so unwinding stops where it needs such a register. */
enum { UNKNOWN_REGISTER = 1 };

enum { STACK_COPY_BYTES = 64 << 10 };

struct blocked_thread {
    pid_t pid, tid;
    long call; /* -1 if it is blocked outside any */
    uint64_t arguments[4];
    uint64_t time;               /* at which it was blocked, on CLOCK_MONOTONIC */
    struct sampled_thread state; /* only the stack pointer and the next address are known */
    int stack_error;             /* an errno, if the stack could not be copied */
};

enum thread_change {
    THREAD_IS_GONE, /* or a fatal signal has woken it, which does not mean that its wait is over */
    THREAD_HAS_NOT_RUN,
    THREAD_IS_RUNNING,
    THREAD_HAS_BLOCKED,
};

/* Compares the text of a thread's status file with `*switches`, its count of context switches at
 * the last poll or -1, and updates that. */
enum thread_change thread_change_in(const char *status, pid_t pid, pid_t tid, bool was_waiting,
                                    int64_t *switches);

/* Returns 0, EAGAIN if the thread is running or has moved meanwhile, or another errno. `stack` has
 * STACK_COPY_BYTES of room, or is NULL if the stack is not wanted. */
int blocked_thread_read(struct blocked_thread *thread, pid_t pid, pid_t tid, uint8_t *stack);

/* Returns false unless all of it could be read. */
bool blocked_thread_read_memory(const struct blocked_thread *thread, uint64_t address, void *copy,
                                size_t size);

#endif

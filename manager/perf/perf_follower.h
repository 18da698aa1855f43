/* Keeps one kind of perf event on the threads of some processes, and reads its records. It has a
 * thread of its own, so that nothing else ever waits for the kernel. For the main thread. */
#ifndef MANAGER_PERF_PERF_FOLLOWER_H
#define MANAGER_PERF_PERF_FOLLOWER_H

#include "manager/perf/perf_rings.h"

enum { TID_BITS = 22, TID_MASK = (1 << TID_BITS) - 1 }; /* the kernel's own limit */

/* The functions are called one at a time, on any thread. Those
 * that say so may be NULL. */
struct perf_source {
    const char *thread_name;
    struct ring_sizes ring_sizes;

    /* Fills in the event to open. If that is refused with EACCES, it is asked for again with
     * `is_privileged` false. */
    void (*describe)(void *context, struct perf_event_attr *event, size_t ring_bytes,
                     bool is_privileged);
    void (*on_record)(void *context, const struct perf_record *record);
    void (*on_lost)(void *context, uint64_t records);
    /* `cause` is for the user. If it does not affect all threads, others are still followed. */
    void (*on_refusal)(void *context, int error, const char *cause, bool affects_all);
    /* A thread that did not inherit the event has got it, just after `time`. May be NULL. */
    void (*on_attach)(void *context, pid_t pid, pid_t tid, uint64_t time);
    /* No thread has the event any more. May be NULL. */
    void (*on_stop)(void *context);
};

struct perf_follower;

/* `source` must outlive the follower. */
struct perf_follower *perf_follower_new(const struct perf_source *source, void *context);
void perf_follower_free(struct perf_follower *follower);

/* Follows the process's threads, and all that they start. It takes effect a moment later. */
void perf_follower_add(struct perf_follower *follower, pid_t pid);

/* Stops following all threads, until perf_follower_add is called again. */
void perf_follower_stop(struct perf_follower *follower);

/* Reads the records so far. Safe on any thread. */
void perf_follower_read(struct perf_follower *follower);

/* Whether it has been asked to follow, and has not been refused. Safe on any thread. */
bool perf_follower_is_active(const struct perf_follower *follower);

/* Whether its thread is inside the slow first perf_event_open, which the manager's exit must wait
 * for. */
bool perf_follower_delays_exit(const struct perf_follower *follower);

/* These go around a fork. The first reads the records so far, and none is read in between. */
void perf_follower_before_fork(struct perf_follower *follower);
void perf_follower_after_fork(struct perf_follower *follower, bool is_copy);

/* Reads the last records; the source is not called again. Returns false if a CPU has come online
 * that had no ring. */
bool perf_follower_finish(struct perf_follower *follower);

#endif

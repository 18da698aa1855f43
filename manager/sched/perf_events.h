/* Context switches from perf_event_open, which asks no privilege to watch one's own processes.
 *
 * An event that threads and children inherit must be bound to a CPU. So there is a ring for each
 * CPU, and each thread that is attached has an event for each ring. */
#ifndef MANAGER_SCHED_PERF_EVENTS_H
#define MANAGER_SCHED_PERF_EVENTS_H

#include <sys/types.h>

#include "manager/sched/switch_log.h"

struct perf_rings;

struct perf_reader {
    void (*on_switch)(void *context, struct thread_switch entry);
    void (*on_birth)(void *context, pid_t tid); /* of a thread that has inherited the events */
    void *context;
};

/* Takes tens of milliseconds if nobody on the machine is using perf. NULL with errno set. */
struct perf_rings *perf_rings_open(void);
void perf_rings_close(struct perf_rings *rings);

/* Returns the number of records that the kernel had no room for. One thread at a time may read,
 * while another does any of the following. */
uint64_t perf_rings_read(struct perf_rings *rings, const struct perf_reader *reader);

/* Returns 0 or an errno. */
int perf_rings_attach(struct perf_rings *rings, pid_t tid);

/* Detaches from all threads, or only from those that have ended along with all their heirs. */
void perf_rings_detach(struct perf_rings *rings, bool all);

/* Until a ring wants reading, `fd` is readable, or a second has passed. */
void perf_rings_wait(struct perf_rings *rings, int fd);

#endif

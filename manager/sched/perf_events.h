/* Context switches from perf_event_open, which needs no privilege to watch one's own processes.
 *
 * An event that threads and children inherit must be bound to a CPU. So there is a ring for each
 * online CPU, and each attached thread has an event for each ring. */
#ifndef MANAGER_SCHED_PERF_EVENTS_H
#define MANAGER_SCHED_PERF_EVENTS_H

#include <sys/types.h>

#include "manager/sched/switch_log.h"

struct perf_events;

struct perf_reader {
    void (*on_switch)(void *context, struct thread_switch entry);
    void (*on_new_thread)(void *context, pid_t tid); /* it has inherited the events */
    void *context;
};

/* Takes tens of milliseconds if nobody on the machine is using perf. Returns NULL and sets errno on
 * failure. */
struct perf_events *perf_events_open(void);
void perf_events_close(struct perf_events *rings);

/* False if a CPU has come online since the rings were opened. */
bool perf_events_cover_all_cpus(const struct perf_events *rings);

/* Returns the number of records that the kernel had no room for. One thread at a time may read,
 * while another does any of the following. */
uint64_t perf_events_read(struct perf_events *rings, const struct perf_reader *reader);

/* Returns 0 or an errno. */
int perf_events_attach(struct perf_events *rings, pid_t tid);

/* With `all`, detaches from every thread. Otherwise only from those that have ended, along with
 * every thread that inherited their events. */
void perf_events_detach(struct perf_events *rings, bool all);

/* Waits until a ring needs reading, `fd` is readable, or a second has passed. */
void perf_events_wait(struct perf_events *rings, int fd);

#endif

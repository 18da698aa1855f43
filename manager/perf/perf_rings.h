/* Records from perf_event_open, which needs no privilege to watch one's own processes.
 *
 * An event that threads and children inherit must be bound to a CPU. So there is a ring for each
 * online CPU, and each attached thread has an event for each ring. */
#ifndef MANAGER_PERF_PERF_RINGS_H
#define MANAGER_PERF_PERF_RINGS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct perf_rings;

/* The bytes of each ring. It is `modest` where little memory may be locked, and less if it must. */
struct ring_sizes {
    size_t most, modest;
};

/* Takes tens of milliseconds if nobody on the machine is using perf. Returns NULL and sets errno on
 * failure. */
struct perf_rings *perf_rings_open(struct ring_sizes sizes);
void perf_rings_close(struct perf_rings *rings);

size_t perf_rings_size(const struct perf_rings *rings);

/* False if a CPU has come online since the rings were opened. */
bool perf_rings_cover_all_cpus(const struct perf_rings *rings);

/* How a sample starts, and how any other record ends. */
struct perf_record_id {
    uint32_t pid, tid;
    uint64_t time; /* on CLOCK_MONOTONIC */
};

struct perf_record {
    const struct perf_event_header *header; /* the rest follows it, and is valid during the visit */
    struct perf_record_id id;
    int cpu;
};

/* The body of PERF_RECORD_FORK and PERF_RECORD_EXIT. */
struct perf_task {
    uint32_t pid, parent_pid, tid, parent_tid;
};

/* Visits the records up to now, in the order of their times. Returns the number that the kernel had
 * no room for. One thread at a time may read, while another does any of the following. */
uint64_t perf_rings_read(struct perf_rings *rings,
                         void (*visit)(void *context, const struct perf_record *record),
                         void *context);

/* Opens the event for the thread and all that it starts. It also reports their forks and exits.
 * Returns 0 or an errno. */
int perf_rings_attach(struct perf_rings *rings, const struct perf_event_attr *event, pid_t tid);

/* With `all`, detaches from every thread. Otherwise only from those that have ended, along with
 * every thread that inherited their events. */
void perf_rings_detach(struct perf_rings *rings, bool all);

/* Waits until a ring needs reading, `fd` is readable, or a second has passed. */
void perf_rings_wait(struct perf_rings *rings, int fd);

#endif

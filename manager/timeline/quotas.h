/* Keeps the timeline events within the budget. Each kind has its own share, so that idle polling
 * cannot push out the requests. When a share is full, its events of least weight are dropped.
 * Whatever the shares leave unused goes to the calls. Safe on any thread. */
#ifndef MANAGER_TIMELINE_QUOTAS_H
#define MANAGER_TIMELINE_QUOTAS_H

#include <stdatomic.h>

#include "manager/timeline/timeline_event.h"
#include "manager/util/diagnostics.h"

enum quota_kind {
    QUOTA_THREADS, /* threads and processes starting and ending */
    QUOTA_STALLS,
    QUOTA_TRIGGERS,
    QUOTA_MEMORY, /* the counters of the heap and of resident size */
    QUOTA_BLOCKS,
    QUOTA_CONTENTION,
    QUOTA_CONDITIONS, /* and the other waits that are not contention */
    QUOTA_IO,
    QUOTA_SYSLOG,
    QUOTA_DURATIONS, /* from here on, the program's annotations */
    QUOTA_ASYNC,
    QUOTA_FLOWS,
    QUOTA_INSTANTS,
    QUOTA_COUNTERS,
    QUOTA_KINDS,
};

struct weighted_event {
    uint64_t weight;
    struct timeline_event *event;
};

struct quota {
    GMutex lock;
    uint64_t room, used; /* in events */
    GArray *events;      /* of struct weighted_event: a heap, the lightest first */
    _Atomic uint64_t least_weight;
    _Atomic uint64_t left_out;
};

struct quotas {
    struct quota of[QUOTA_KINDS];
};

struct quotas *quotas_new(uint64_t budget);
void quotas_free(struct quotas *quotas);

/* Returns false if an event of this weight would be dropped at once, and then counts it as left
 * out. That saves the caller making it. */
bool quotas_admit(struct quotas *quotas, enum quota_kind kind, uint64_t weight);

/* The two halves of quotas_admit, for counting many events at once. */
static inline bool quotas_would_refuse(struct quotas *quotas, enum quota_kind kind, uint64_t weight)
{
    return weight < atomic_load_explicit(&quotas->of[kind].least_weight, memory_order_relaxed);
}

static inline void quotas_leave_out(struct quotas *quotas, enum quota_kind kind, uint64_t count)
{
    if (count > 0)
        atomic_fetch_add_explicit(&quotas->of[kind].left_out, count, memory_order_relaxed);
}

/* Consumes the reference to `event`. The weight is usually its duration. */
void quotas_add(struct quotas *quotas, enum quota_kind kind, struct timeline_event *event,
                uint64_t weight);

/* The rest may be called only when no more events will come. */

void quotas_visit(struct quotas *quotas, void (*visit)(void *context, struct timeline_event *event),
                  void *context);

/* How much of the budget the kept events take. */
uint64_t quotas_used(struct quotas *quotas);

/* Adds a note for each kind of which some were left out. */
void quotas_report(struct quotas *quotas, struct diagnostics *diagnostics);

#endif

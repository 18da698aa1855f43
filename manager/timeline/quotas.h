/* The timeline events on the timeline. Each kind has a share of the budget to itself, so that idle
 * polling cannot push out the requests; when a share is full, its lightest timeline events give
 * way. What the timeline events leave unused goes to the calls. Safe on any thread. */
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
    QUOTA_CONDITIONS, /* and the other waits that are meant */
    QUOTA_IO,
    QUOTA_SYSLOG,
    QUOTA_DURATIONS, /* the rest are the program's own */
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

/* Saves making a event that would be turned away at once; it is then counted as left out. */
bool quotas_admit(struct quotas *quotas, enum quota_kind kind, uint64_t weight);

/* The same in two steps, for counting many at once. */
static inline bool quotas_would_refuse(struct quotas *quotas, enum quota_kind kind, uint64_t weight)
{
    return weight < atomic_load_explicit(&quotas->of[kind].least_weight, memory_order_relaxed);
}

static inline void quotas_leave_out(struct quotas *quotas, enum quota_kind kind, uint64_t count)
{
    if (count > 0)
        atomic_fetch_add_explicit(&quotas->of[kind].left_out, count, memory_order_relaxed);
}

/* Takes over the reference. The weight is usually the event's duration. */
void quotas_add(struct quotas *quotas, enum quota_kind kind, struct timeline_event *event,
                uint64_t weight);

/* The rest is for when no more timeline events will come. */

void quotas_visit(struct quotas *quotas, void (*visit)(void *context, struct timeline_event *event),
                  void *context);

/* The events that the timeline events will take up. */
uint64_t quotas_used(struct quotas *quotas);

/* Says what was left out. */
void quotas_report(struct quotas *quotas, struct diagnostics *diagnostics);

#endif

/* All that a session has gathered so far: what the decoders fill and the archive is made from.
 * Safe on any thread. */
#ifndef MANAGER_STATE_RECORDING_H
#define MANAGER_STATE_RECORDING_H

#include "manager/archive/live_archive.h"
#include "manager/calls/profile_shard.h"
#include "manager/calls/stack_table.h"
#include "manager/calls/thread_table.h"
#include "manager/events/coverage.h"
#include "manager/events/thread_flows.h"
#include "manager/filter/muting.h"
#include "manager/filter/rules.h"
#include "manager/heap/heap_profile.h"
#include "manager/sched/scheduling.h"
#include "manager/timeline/quotas.h"
#include "manager/timeline/timeline.h"
#include "manager/util/diagnostics.h"
#include "manager/util/intervals.h"
#include "manager/util/timebase.h"
#include "manager/waits/wait_profile.h"

/* The sum of the providers' samples. */
struct probe_cost {
    _Atomic uint64_t calls, inside_ns, outside_ns;
};

struct recording {
    const struct settings *settings;
    uint64_t budget;
    struct profile_run run; /* what is known of it before the end; the main thread's */
    struct timebase *timebase;
    struct symbol_registry *symbols;
    struct rules *rules; /* the main thread's */
    struct intervals *intervals;
    struct labels *labels;

    /* What recording_forget starts afresh. */
    bool has_begun;           /* an interval has, since then */
    uint64_t min_duration_ns; /* the longest that any of those intervals had */
    struct coverage coverage;
    struct muting *muting;
    struct diagnostics *diagnostics;
    struct thread_table *thread_table;
    struct shard_pool *shards;
    struct stack_table *stacks;
    struct heap_profile *heaps;
    struct thread_flows *thread_flows;
    struct async *async;
    struct flows *flows;
    struct counters *counters;
    struct wait_profile *waits;
    struct scheduling *scheduling;
    _Atomic uint64_t dropped_calls;
    struct probe_cost probe_cost;

    /* The timeline goes either to these two or, if there is one, straight to the live archive. */
    struct timeline *timeline;
    struct quotas *quotas;
    struct live_archive *live;
};

/* The settings must outlive it. */
struct recording *recording_new(const struct settings *settings);
void recording_free(struct recording *recording);

/* Empties it. No decoder may be at work, or have a track or a shard left over; and not for a
 * recording with a live archive. */
void recording_forget(struct recording *recording);

/* The present; but for a trace that is being written, the moment that it was taken. */
uint64_t recording_now(const struct recording *recording);

/* The same, or the last stop if the session has not started again. */
uint64_t recording_end_time(const struct recording *recording);

/* What the hooks of a call have cost, on average. */
uint64_t recording_probe_ns(const struct recording *recording);

/* The next calls to have ended on the track; at least one. */
void recording_keep_calls(struct recording *recording, struct track *track,
                          const struct call *calls, size_t count);

/* Takes over the reference; see quotas.h. */
void recording_keep_event(struct recording *recording, enum quota_kind kind,
                          struct timeline_event *event, uint64_t weight);

/* For when no more events will come: makes timeline events of what was still waiting for some. */
void recording_flush(struct recording *recording);

/* For those that will get no more events. */
void recording_end_track(struct recording *recording, struct track *track);
void recording_end_process(struct recording *recording, struct process *process);

#endif

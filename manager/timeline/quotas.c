#include "manager/timeline/quotas.h"

#include <inttypes.h>

#include "manager/util/locked.h"
#include "support/budget_policy.h"

/* An event with a cause also costs that slice and both ends of the arrow. */
enum { EVENTS_FOR_A_CAUSE = 3 };

static const struct {
    const char *what;
    unsigned per_thousand;
} SHARES[QUOTA_KINDS] = {
    [QUOTA_THREADS] = {"starts and ends of threads and processes", 40},
    [QUOTA_MEMORY] = {"points of the memory counters", 30},
    [QUOTA_BLOCKS] = {"records of large and leaked blocks", 5},
    [QUOTA_STALLS] = {"waits for the manager", 1},
    [QUOTA_CONTENTION] = {"waits for locks", 30},
    [QUOTA_CONDITIONS] = {"waits for conditions, semaphores, barriers and threads", 20},
    [QUOTA_IO] = {"calls that read, write, poll or sleep", 50},
    [QUOTA_SYSLOG] = {"syslog messages", 10},
    [QUOTA_TRIGGERS] = {"spans that exceeded a TRIGGER", 2},
    [QUOTA_DURATIONS] = {"annotated durations", 55},
    [QUOTA_ASYNC] = {"async operations", 15},
    [QUOTA_FLOWS] = {"arrows of flows", 20},
    [QUOTA_INSTANTS] = {"instants, messages, blobs and named objects", 15},
    [QUOTA_COUNTERS] = {"points of the program's counters", 15},
};

struct quotas *quotas_new(uint64_t budget)
{
    struct quotas *quotas = g_new0(struct quotas, 1);

    for (int kind = 0; kind < QUOTA_KINDS; kind++) {
        quotas->of[kind].room = budget_share(budget, SHARES[kind].per_thousand);
        quotas->of[kind].events = g_array_new(false, false, sizeof(struct weighted_event));
    }
    return quotas;
}

static struct weighted_event *heap_of(const struct quota *quota)
{
    return &g_array_index(quota->events, struct weighted_event, 0);
}

void quotas_free(struct quotas *quotas)
{
    for (struct quota *quota = quotas->of; quota < quotas->of + QUOTA_KINDS; quota++) {
        for (guint i = 0; i < quota->events->len; i++)
            timeline_event_unref(heap_of(quota)[i].event);
        g_array_unref(quota->events);
    }
    g_free(quotas);
}

static uint64_t events_for(const struct timeline_event *event)
{
    return 1U + event->extra_cost + (event->cause ? EVENTS_FOR_A_CAUSE : 0) +
           (event->extra_record == EXTRA_RECORD_LOG);
}

static void push(struct quota *quota, struct weighted_event entry)
{
    guint at = quota->events->len;

    g_array_append_val(quota->events, entry);
    struct weighted_event *heap = heap_of(quota);
    for (; at > 0 && heap[(at - 1) / 2].weight > entry.weight; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

static struct weighted_event pop_lightest(struct quota *quota)
{
    struct weighted_event *heap = heap_of(quota);
    const guint count = quota->events->len - 1;
    const struct weighted_event lightest = heap[0], last = heap[count];
    guint at = 0;

    for (guint child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].weight < heap[child].weight;
        if (heap[child].weight >= last.weight)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    g_array_set_size(quota->events, count);
    return lightest;
}

bool quotas_admit(struct quotas *quotas, enum quota_kind kind, uint64_t weight)
{
    const bool refuses = quotas_would_refuse(quotas, kind, weight);

    quotas_leave_out(quotas, kind, refuses);
    return !refuses;
}

void quotas_add(struct quotas *quotas, enum quota_kind kind, struct timeline_event *event,
                uint64_t weight)
{
    struct quota *quota = &quotas->of[kind];
    LOCKED(&quota->lock);

    push(quota, (struct weighted_event){weight, event});
    for (quota->used += events_for(event); quota->used > quota->room; quota->left_out++) {
        struct weighted_event lightest = pop_lightest(quota);
        quota->used -= events_for(lightest.event);
        quota->least_weight = MAX(quota->least_weight, lightest.weight + 1);
        timeline_event_unref(lightest.event);
    }
}

void quotas_visit(struct quotas *quotas, void (*visit)(void *context, struct timeline_event *event),
                  void *context)
{
    for (struct quota *quota = quotas->of; quota < quotas->of + QUOTA_KINDS; quota++)
        for (guint i = 0; i < quota->events->len; i++)
            visit(context, heap_of(quota)[i].event);
}

uint64_t quotas_used(struct quotas *quotas)
{
    uint64_t used = 0;

    for (int kind = 0; kind < QUOTA_KINDS; kind++)
        used += quotas->of[kind].used;
    return used;
}

void quotas_report(struct quotas *quotas, struct diagnostics *diagnostics)
{
    for (int kind = 0; kind < QUOTA_KINDS; kind++) {
        const struct quota *quota = &quotas->of[kind];
        if (quota->left_out == 0 || kind == QUOTA_STALLS)
            continue;
        g_autofree char *text = g_strdup_printf(
            "the timeline has room for %u of the %" PRIu64 " %s", quota->events->len,
            quota->events->len + quota->left_out, SHARES[kind].what);
        diagnostics_add(diagnostics, text, 0);
    }
}

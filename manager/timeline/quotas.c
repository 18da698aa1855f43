#include "manager/timeline/quotas.h"

#include <inttypes.h>

#include "manager/util/locked.h"

/* A mark with a cause brings that slice and both ends of the arrow. */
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
    [QUOTA_TRIGGERS] = {"marks of a TRIGGER", 2},
    [QUOTA_DURATIONS] = {"annotated durations", 55},
    [QUOTA_ASYNC] = {"async operations", 15},
    [QUOTA_FLOWS] = {"arrows of flows", 20},
    [QUOTA_MOMENTS] = {"instants, messages, blobs and named objects", 15},
    [QUOTA_COUNTERS] = {"points of the program's counters", 15},
};

struct quotas *quotas_new(uint64_t budget)
{
    struct quotas *quotas = g_new0(struct quotas, 1);

    for (int kind = 0; kind < QUOTA_KINDS; kind++) {
        quotas->of[kind].room =
            (uint64_t)((unsigned __int128)budget * SHARES[kind].per_thousand / 1000);
        quotas->of[kind].marks = g_array_new(false, false, sizeof(struct weighed_mark));
    }
    return quotas;
}

static struct weighed_mark *heap_of(const struct quota *quota)
{
    return &g_array_index(quota->marks, struct weighed_mark, 0);
}

void quotas_free(struct quotas *quotas)
{
    for (struct quota *quota = quotas->of; quota < quotas->of + QUOTA_KINDS; quota++) {
        for (guint i = 0; i < quota->marks->len; i++)
            mark_unref(heap_of(quota)[i].mark);
        g_array_unref(quota->marks);
    }
    g_free(quotas);
}

static uint64_t events_for(const struct mark *mark)
{
    return 1U + mark->surcharge + (mark->cause ? EVENTS_FOR_A_CAUSE : 0) + (mark->echo == ECHO_LOG);
}

static void push(struct quota *quota, struct weighed_mark entry)
{
    guint at = quota->marks->len;

    g_array_append_val(quota->marks, entry);
    struct weighed_mark *heap = heap_of(quota);
    for (; at > 0 && heap[(at - 1) / 2].weight > entry.weight; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

static struct weighed_mark pop_lightest(struct quota *quota)
{
    struct weighed_mark *heap = heap_of(quota);
    const guint count = quota->marks->len - 1;
    const struct weighed_mark lightest = heap[0], last = heap[count];
    guint at = 0;

    for (guint child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].weight < heap[child].weight;
        if (heap[child].weight >= last.weight)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    g_array_set_size(quota->marks, count);
    return lightest;
}

bool quotas_admit(struct quotas *quotas, enum quota_kind kind, uint64_t weight)
{
    const bool refuses = quotas_would_refuse(quotas, kind, weight);

    quotas_leave_out(quotas, kind, refuses);
    return !refuses;
}

void quotas_add(struct quotas *quotas, enum quota_kind kind, struct mark *mark, uint64_t weight)
{
    struct quota *quota = &quotas->of[kind];
    LOCKED(&quota->lock);

    push(quota, (struct weighed_mark){weight, mark});
    for (quota->used += events_for(mark); quota->used > quota->room; quota->left_out++) {
        struct weighed_mark lightest = pop_lightest(quota);
        quota->used -= events_for(lightest.mark);
        quota->least_weight = MAX(quota->least_weight, lightest.weight + 1);
        mark_unref(lightest.mark);
    }
}

void quotas_visit(struct quotas *quotas, void (*visit)(void *context, struct mark *mark),
                  void *context)
{
    for (struct quota *quota = quotas->of; quota < quotas->of + QUOTA_KINDS; quota++)
        for (guint i = 0; i < quota->marks->len; i++)
            visit(context, heap_of(quota)[i].mark);
}

uint64_t quotas_used(struct quotas *quotas)
{
    uint64_t used = 0;

    for (int kind = 0; kind < QUOTA_KINDS; kind++)
        used += quotas->of[kind].used;
    return used;
}

void quotas_report(struct quotas *quotas, struct notes *notes)
{
    for (int kind = 0; kind < QUOTA_KINDS; kind++) {
        const struct quota *quota = &quotas->of[kind];
        if (quota->left_out == 0 || kind == QUOTA_STALLS)
            continue;
        g_autofree char *text =
            g_strdup_printf("the timeline has room for %u of the %" PRIu64 " %s", quota->marks->len,
                            quota->marks->len + quota->left_out, SHARES[kind].what);
        notes_add(notes, text, 0);
    }
}

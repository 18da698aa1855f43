#include "manager/timeline/timeline.h"

#include "analysis/profile/histogram.h"
#include "manager/util/locked.h"

struct timeline *timeline_new(uint64_t budget)
{
    struct timeline *timeline = g_new0(struct timeline, 1);

    timeline->budget = budget;
    timeline->chunks = call_chunk_pool();
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    for (GList *link; (link = g_queue_pop_head_link(&timeline->lists));)
        call_list_free(link->data);
    chunk_pool_clear(&timeline->chunks);
    g_free(timeline);
}

static void raise_threshold(struct timeline *timeline, uint64_t room)
{
    while (timeline->kept > room)
        timeline->kept -= timeline->counts[timeline->threshold_step++];
    const uint64_t step_ns = log_bucket_floor(timeline->threshold_step, THRESHOLD_PRECISION_BITS);
    atomic_store_explicit(&timeline->threshold, step_ns, memory_order_relaxed);
}

static void sweep_one_chunk(struct timeline *timeline)
{
    struct call_list *list = timeline->lists.head->data;
    struct call_chunk *chunk = timeline->next_to_sweep ? timeline->next_to_sweep : list->first;

    timeline->next_to_sweep = chunk->next;
    timeline->stored -= call_list_sweep(list, chunk, timeline_threshold(timeline));
    if (timeline->next_to_sweep)
        return;
    g_queue_unlink(&timeline->lists, &list->link);
    if (list->first)
        g_queue_push_tail_link(&timeline->lists, &list->link);
    else
        call_list_free(list);
}

void timeline_add(struct timeline *timeline, struct track *track, const struct call *calls,
                  size_t count)
{
    LOCKED(&timeline->lock);
    const unsigned lowest_step = timeline->threshold_step;
    uint64_t kept = 0;

    if (!track->kept_calls)
        g_queue_push_tail_link(&timeline->lists, &call_list_new(track, &timeline->chunks)->link);
    call_list_append(track->kept_calls, calls, count);
    for (size_t i = 0; i < count; i++) {
        unsigned step = log_bucket(call_duration(&calls[i]), THRESHOLD_PRECISION_BITS);
        timeline->counts[step]++;
        kept += step >= lowest_step;
        if (G_UNLIKELY(calls[i].flags & CALL_INHERITED))
            timeline->inherited_counts[step]++;
    }
    timeline->kept += kept;
    timeline->stored += count;
    raise_threshold(timeline, timeline->budget);

    /* Sub-buffer as much again: less slack would mean more sweeping for each call dropped. */
    while (timeline->stored - timeline->stored / 3 > timeline->budget &&
           timeline->stored > timeline->kept)
        sweep_one_chunk(timeline);
}

void timeline_shrink(struct timeline *timeline, uint64_t room)
{
    LOCKED(&timeline->lock);
    raise_threshold(timeline, room);
}

uint64_t timeline_calls(const struct timeline *timeline)
{
    uint64_t calls = timeline->kept;

    for (unsigned step = timeline->threshold_step; step < THRESHOLD_STEPS; step++)
        calls -= timeline->inherited_counts[step];
    return calls;
}

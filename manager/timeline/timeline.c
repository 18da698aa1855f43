#include "manager/timeline/timeline.h"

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
    duration_cutoff_raise(&timeline->cutoff, timeline->counts, room);
    const uint64_t ns = duration_cutoff_ns(&timeline->cutoff, THRESHOLD_PRECISION_BITS);
    atomic_store_explicit(&timeline->threshold, ns, memory_order_relaxed);
}

static struct ties ties_within(const struct timeline *timeline, uint64_t room)
{
    const struct duration_cutoff *cutoff = &timeline->cutoff;

    return (struct ties){duration_cutoff_ties_ns(cutoff, THRESHOLD_PRECISION_BITS),
                         duration_cutoff_ns(cutoff, THRESHOLD_PRECISION_BITS),
                         cutoff->bucket > 0 ? timeline->counts[cutoff->bucket - 1] : 0,
                         room - MIN(room, cutoff->kept)};
}

static void sweep_one_chunk(struct timeline *timeline)
{
    struct call_list *list = timeline->lists.head->data;
    struct call_chunk *chunk = timeline->next_to_sweep ? timeline->next_to_sweep : list->first;
    struct ties ties = ties_within(timeline, timeline->budget);

    timeline->next_to_sweep = chunk->next;
    timeline->stored -= call_list_sweep(list, chunk, &ties);
    timeline->counts[timeline->cutoff.bucket - 1] = ties.count;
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
    const unsigned lowest_kept = timeline->cutoff.bucket;
    uint64_t kept = 0;

    if (!track->kept_calls)
        g_queue_push_tail_link(&timeline->lists, &call_list_new(track, &timeline->chunks)->link);
    call_list_append(track->kept_calls, calls, count);
    for (size_t i = 0; i < count; i++) {
        unsigned bucket = log_bucket(call_duration(&calls[i]), THRESHOLD_PRECISION_BITS);
        timeline->counts[bucket]++;
        kept += bucket >= lowest_kept;
        if (G_UNLIKELY(calls[i].flags & CALL_INHERITED))
            timeline->inherited_counts[bucket]++;
    }
    timeline->cutoff.kept += kept;
    timeline->stored += count;
    raise_threshold(timeline, timeline->budget);

    /* Up to 1.5 budgets are stored: less slack would mean more sweeping for each call dropped. */
    while (timeline->stored - timeline->stored / 3 > timeline->budget)
        sweep_one_chunk(timeline);
}

void timeline_shrink(struct timeline *timeline, uint64_t room)
{
    LOCKED(&timeline->lock);
    raise_threshold(timeline, room);
}

uint64_t timeline_most_calls(const struct timeline *timeline)
{
    return timeline->cutoff.kept + ties_within(timeline, 0).count;
}

void timeline_fill(struct timeline *timeline, uint64_t room)
{
    struct ties ties = ties_within(timeline, room);

    ties.room = MIN(ties.room, ties.count);
    if (ties.room == 0 || ties.shortest == 0)
        return;
    timeline->chosen.ties = ties;
    for (GList *link = timeline->lists.head; link; link = link->next)
        call_list_choose_ties(link->data, &timeline->chosen);
}

uint64_t timeline_shortest(struct timeline *timeline)
{
    return timeline->chosen.ties.room > 0 ? timeline->chosen.ties.shortest
                                          : timeline_threshold(timeline);
}

uint64_t timeline_calls(const struct timeline *timeline)
{
    uint64_t calls = timeline->cutoff.kept + timeline->chosen.calls;

    for (unsigned bucket = timeline->cutoff.bucket; bucket < THRESHOLD_BUCKETS; bucket++)
        calls -= timeline->inherited_counts[bucket];
    return calls;
}

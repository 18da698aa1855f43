#include "manager/timeline/timeline.h"

#include <inttypes.h>

#include "manager/util/locked.h"

struct timeline *timeline_new(uint64_t budget)
{
    struct timeline *timeline = g_new0(struct timeline, 1);

    timeline->budget = budget;
    timeline->chunks = call_chunk_pool();
    timeline->ended_lists = g_sequence_new(NULL);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    for (GList *link; (link = g_queue_pop_head_link(&timeline->lists));)
        call_list_free(link->data);
    g_sequence_free(timeline->ended_lists);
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
    uint64_t kept = 0, longest_ns = 0;

    if (!track->kept_calls)
        g_queue_push_tail_link(&timeline->lists, &call_list_new(track, &timeline->chunks)->link);
    call_list_append(track->kept_calls, calls, count);
    for (size_t i = 0; i < count; i++) {
        unsigned bucket = log_bucket(call_duration(&calls[i]), THRESHOLD_PRECISION_BITS);
        timeline->counts[bucket]++;
        kept += bucket >= lowest_kept;
        if (G_UNLIKELY(calls[i].flags & CALL_INHERITED))
            timeline->inherited_counts[bucket]++;
        else
            longest_ns = MAX(longest_ns, call_duration(&calls[i]));
    }
    track->kept_calls->longest_ns = MAX(track->kept_calls->longest_ns, longest_ns);
    timeline->cutoff.kept += kept;
    timeline->stored += count;
    raise_threshold(timeline, timeline->budget);

    /* Up to 1.5 budgets are stored: less slack would mean more sweeping for each call dropped. */
    while (timeline->stored - timeline->stored / 3 > timeline->budget)
        sweep_one_chunk(timeline);
}

static int by_longest_call(const void *left, const void *right, void *unused)
{
    const struct call_list *a = left, *b = right;

    (void)unused;
    return (a->longest_ns > b->longest_ns) - (a->longest_ns < b->longest_ns);
}

static void uncount_call(void *context, const struct call *call)
{
    struct timeline *timeline = context;
    const unsigned bucket = log_bucket(call_duration(call), THRESHOLD_PRECISION_BITS);

    timeline->counts[bucket]--;
    timeline->inherited_counts[bucket] -= (call->flags & CALL_INHERITED) != 0;
    timeline->cutoff.kept -= bucket >= timeline->cutoff.bucket;
    timeline->stored--;
}

static void drop_track(struct timeline *timeline, struct call_list *list)
{
    timeline->dropped_tracks++;
    timeline->longest_dropped_ns = MAX(timeline->longest_dropped_ns, list->longest_ns);
    call_list_visit(list, uncount_call, timeline);
    if (timeline->lists.head == &list->link)
        timeline->next_to_sweep = NULL;
    g_queue_unlink(&timeline->lists, &list->link);
    call_list_free(list);
}

void timeline_end_track(struct timeline *timeline, struct track *track)
{
    LOCKED(&timeline->lock);
    struct call_list *list = track->kept_calls;
    GSequence *ended = timeline->ended_lists;

    if (!list)
        return;
    list->place = g_sequence_insert_sorted(ended, list, by_longest_call, NULL);
    if ((uint64_t)g_sequence_get_length(ended) > tracks_within_budget(timeline->budget))
        drop_track(timeline, g_sequence_get(g_sequence_get_begin_iter(ended)));
}

uint64_t timeline_complete_from(struct timeline *timeline)
{
    return MAX(timeline_threshold(timeline),
               timeline->dropped_tracks > 0 ? timeline->longest_dropped_ns + 1 : 0);
}

void timeline_report(const struct timeline *timeline, struct diagnostics *diagnostics)
{
    if (timeline->dropped_tracks == 0)
        return;
    g_autofree char *text =
        g_strdup_printf("the timeline has room for the calls of %" PRIu64
                        " threads: those with the longest, which keep shorter ones too",
                        tracks_within_budget(timeline->budget));
    diagnostics_add(diagnostics, text, 0);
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

#include "manager/output/timeline_selection.h"

/* The share of the budget that may go to calls for reasons other than their length. */
enum { REFERENCED_SHARE_DIVISOR = 4 };

struct chooser {
    GPtrArray *refs;
    uint64_t room;
};

/* A call is only of use with all its ancestors. */
static void choose(struct chooser *chooser, struct call_ref *ref)
{
    uint64_t needed = 0;

    for (const struct call_ref *next = ref; next && !next->chosen; next = next->parent)
        needed++;
    if (chooser->refs->len + needed > chooser->room)
        return;
    for (; ref && !ref->chosen; ref = ref->parent) {
        ref->chosen = true;
        g_ptr_array_add(chooser->refs, ref);
    }
}

static int longest_first(const void *left, const void *right)
{
    const uint64_t a = call_duration(&(*(struct call_ref *const *)left)->call);
    const uint64_t b = call_duration(&(*(struct call_ref *const *)right)->call);

    return (a < b) - (a > b);
}

static void choose_slowest(struct chooser *chooser, const struct shard_pool *shards, int rank)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();

    for (guint i = 0; i < shards->all->len; i++) {
        const GPtrArray *stats_by_function =
            ((const struct profile_shard *)shards->all->pdata[i])->stats_by_function;
        for (guint id = 0; id < stats_by_function->len; id++) {
            const struct function_stats *stats = stats_by_function->pdata[id];
            if (stats && stats->slowest[rank].ref && !stats->slowest[rank].ref->is_below_minimum)
                g_ptr_array_add(candidates, stats->slowest[rank].ref);
        }
    }
    g_ptr_array_sort(candidates, longest_first);
    for (guint i = 0; i < candidates->len; i++)
        choose(chooser, candidates->pdata[i]);
}

static void choose_around_event(void *chooser, struct timeline_event *event)
{
    choose(chooser, event->inside);
    if (event->cause)
        choose(chooser, event->cause->inside);
    for (guint i = 0; event->dependents && i < event->dependents->len; i++)
        choose_around_event(chooser, event->dependents->pdata[i]);
}

static int by_track_and_end(const void *left, const void *right)
{
    const struct call_ref *a = *(struct call_ref *const *)left,
                          *b = *(struct call_ref *const *)right;

    if (a->track != b->track)
        return (uintptr_t)a->track < (uintptr_t)b->track ? -1 : 1;
    return call_ends_before(&b->call, &a->call) - call_ends_before(&a->call, &b->call);
}

static GPtrArray *choose_referenced_calls(struct recording *recording, uint64_t room)
{
    struct chooser chooser = {g_ptr_array_new(), room};

    choose_slowest(&chooser, recording_shards(recording), 0);
    quotas_visit(recording_quotas(recording), choose_around_event, &chooser);
    for (int rank = 1; rank < SLOWEST_CALLS; rank++)
        choose_slowest(&chooser, recording_shards(recording), rank);
    return chooser.refs;
}

/* Returns the references that the threshold does not keep, in the order of writing. */
static GPtrArray *below_threshold(const GPtrArray *refs, uint64_t threshold)
{
    GPtrArray *below = g_ptr_array_new();

    for (guint i = 0; i < refs->len; i++) {
        struct call_ref *ref = refs->pdata[i];
        if (ref->is_below_minimum || !ref->track->kept_calls ||
            call_duration(&ref->call) < threshold)
            g_ptr_array_add(below, ref);
    }
    g_ptr_array_sort(below, by_track_and_end);
    return below;
}

/* Leaves out those that the timeline has kept among its ties. */
static void add_references(struct timeline_selection *selection, const GPtrArray *refs,
                           uint64_t shortest)
{
    const struct track *track = NULL;
    struct call_cursor cursor = {0};

    for (guint i = 0; i < refs->len; i++) {
        struct call_ref *ref = refs->pdata[i];
        if (ref->track != track) {
            track = ref->track;
            cursor = (struct call_cursor){track->kept_calls ? track->kept_calls->first : NULL};
        }
        if (call_duration(&ref->call) >= shortest && call_cursor_find(&cursor, &ref->call))
            continue;
        g_ptr_array_add(selection->refs, ref);
        selection->calls += !(ref->call.flags & CALL_INHERITED);
    }
}

struct timeline_selection timeline_select(struct recording *recording)
{
    struct timeline *timeline = recording_timeline(recording);
    const uint64_t room = recording_budget(recording) - recording_count_records(recording);
    struct timeline_selection selection = {g_ptr_array_new()};

    timeline_shrink(timeline, room);
    if (timeline_complete_from(timeline) > 0 || recording_min_duration(recording) > 0) {
        g_autoptr(GPtrArray) refs =
            choose_referenced_calls(recording, room / REFERENCED_SHARE_DIVISOR);
        timeline_shrink(timeline, room - refs->len);
        g_autoptr(GPtrArray) below = below_threshold(refs, timeline_threshold(timeline));
        timeline_fill(timeline, room - below->len);
        add_references(&selection, below, timeline_shortest(timeline));
    }
    selection.calls += timeline_calls(timeline);
    return selection;
}

/* Writes the calls with the track's references, from `*next` on, merged in where they belong. */
static void write_merged(struct archive *archive, struct track *track, const struct call *calls,
                         size_t count, const GPtrArray *refs, guint *next)
{
    size_t done = 0;

    for (; *next < refs->len; ++*next) {
        const struct call_ref *ref = refs->pdata[*next];
        if (ref->track != track || !call_ends_before(&ref->call, &calls[count - 1]))
            break;
        const size_t first = done;
        while (call_ends_before(&calls[done], &ref->call))
            done++;
        archive_write_calls(archive, track, calls + first, done - first);
        archive_write_calls(archive, track, &ref->call, 1);
    }
    archive_write_calls(archive, track, calls + done, count - done);
}

/* Returns the index of the first reference, from `next` on, that is another track's. */
static guint write_track(struct archive *archive, struct track *track, uint64_t threshold,
                         const GPtrArray *refs, guint next)
{
    struct call_chunk *chunk = track->kept_calls ? track->kept_calls->first : NULL;

    for (; chunk; chunk = chunk->next) {
        struct call calls[LARGEST_CHUNK];
        const size_t count = call_chunk_read(chunk, threshold, calls);
        if (count > 0)
            write_merged(archive, track, calls, count, refs, &next);
    }
    for (; next < refs->len && ((struct call_ref *)refs->pdata[next])->track == track; next++)
        archive_write_calls(archive, track, &((struct call_ref *)refs->pdata[next])->call, 1);
    return next;
}

static void write_event(void *archive, struct timeline_event *event)
{
    archive_write_event(archive, event);
}

void timeline_selection_write(struct recording *recording, struct timeline_selection *selection,
                              struct archive *archive)
{
    g_autoptr(GPtrArray) refs = g_steal_pointer(&selection->refs);
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    const uint64_t threshold = timeline_shortest(recording_timeline(recording));

    if (recording_settings(recording)->args)
        archive->values = recording_family(recording, FAMILY_VALUES);
    for (guint next = 0; next < refs->len;) {
        struct track *track = ((struct call_ref *)refs->pdata[next])->track;
        g_hash_table_add(written, track);
        next = write_track(archive, track, threshold, refs, next);
    }
    for (const GList *link = recording_timeline(recording)->lists.head; link; link = link->next) {
        const struct call_list *list = link->data;
        if (!g_hash_table_contains(written, list->track))
            write_track(archive, list->track, threshold, refs, refs->len);
    }
    quotas_visit(recording_quotas(recording), write_event, archive);
}

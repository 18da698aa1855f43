#include "manager/output/timeline_selection.h"

/* The share of the budget that may go to calls for reasons other than their length. */
enum { PINNED_SHARE_DIVISOR = 4 };

struct chooser {
    GPtrArray *pins;
    uint64_t room;
};

/* A call is only of use with all its ancestors. */
static void choose(struct chooser *chooser, struct pin *pin)
{
    uint64_t needed = 0;

    for (const struct pin *next = pin; next && !next->chosen; next = next->parent)
        needed++;
    if (chooser->pins->len + needed > chooser->room)
        return;
    for (; pin && !pin->chosen; pin = pin->parent) {
        pin->chosen = true;
        g_ptr_array_add(chooser->pins, pin);
    }
}

static int longest_first(const void *left, const void *right)
{
    const uint64_t a = call_duration(&(*(struct pin *const *)left)->call);
    const uint64_t b = call_duration(&(*(struct pin *const *)right)->call);

    return (a < b) - (a > b);
}

static void choose_slowest(struct chooser *chooser, const struct shards *shards, int rank)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();

    for (guint i = 0; i < shards->all->len; i++) {
        const GPtrArray *tallies = ((const struct shard *)shards->all->pdata[i])->tallies;
        for (guint id = 0; id < tallies->len; id++) {
            const struct tally *tally = tallies->pdata[id];
            if (tally && tally->slowest[rank].pin && !tally->slowest[rank].pin->is_below_minimum)
                g_ptr_array_add(candidates, tally->slowest[rank].pin);
        }
    }
    g_ptr_array_sort(candidates, longest_first);
    for (guint i = 0; i < candidates->len; i++)
        choose(chooser, candidates->pdata[i]);
}

static void choose_around_mark(void *chooser, struct mark *mark)
{
    choose(chooser, mark->inside);
    if (mark->cause)
        choose(chooser, mark->cause->inside);
    for (guint i = 0; mark->companions && i < mark->companions->len; i++)
        choose_around_mark(chooser, mark->companions->pdata[i]);
}

/* Of calls that end together, the deepest ends first. */
static bool ends_before(const struct call *a, const struct call *b)
{
    return a->end < b->end || (a->end == b->end && a->depth > b->depth);
}

static int by_track_and_end(const void *left, const void *right)
{
    const struct pin *a = *(struct pin *const *)left, *b = *(struct pin *const *)right;

    if (a->track != b->track)
        return (uintptr_t)a->track < (uintptr_t)b->track ? -1 : 1;
    return ends_before(&b->call, &a->call) - ends_before(&a->call, &b->call);
}

static GPtrArray *choose_pins(struct recording *recording, uint64_t room)
{
    struct chooser chooser = {g_ptr_array_new(), room};

    choose_slowest(&chooser, recording->shards, 0);
    quotas_visit(recording->quotas, choose_around_mark, &chooser);
    for (int rank = 1; rank < SLOWEST_CALLS; rank++)
        choose_slowest(&chooser, recording->shards, rank);
    return chooser.pins;
}

uint64_t budget_taken(struct recording *recording)
{
    return quotas_used(recording->quotas) + scheduling_finish(recording->scheduling);
}

struct selection budget_select(struct recording *recording)
{
    struct timeline *timeline = recording->timeline;
    const uint64_t room = recording->budget - budget_taken(recording);
    struct selection selection = {g_ptr_array_new()};

    timeline_shrink(timeline, room);
    if (timeline_threshold(timeline) > 0 || recording->min_duration_ns > 0) {
        g_autoptr(GPtrArray) pins = choose_pins(recording, room / PINNED_SHARE_DIVISOR);
        timeline_shrink(timeline, room - pins->len);
        for (guint i = 0; i < pins->len; i++) {
            struct pin *pin = pins->pdata[i];
            if (pin->is_below_minimum || call_duration(&pin->call) < timeline_threshold(timeline)) {
                g_ptr_array_add(selection.pins, pin);
                selection.calls += !(pin->call.flags & CALL_INHERITED);
            }
        }
        g_ptr_array_sort(selection.pins, by_track_and_end);
    }
    selection.calls += timeline_calls(timeline);
    return selection;
}

/* Writes the calls with the track's pins, from `*next` on, merged in where they belong. */
static void write_merged(struct archive *archive, struct track *track, const struct call *calls,
                         size_t count, const GPtrArray *pins, guint *next)
{
    size_t done = 0;

    for (; *next < pins->len; ++*next) {
        const struct pin *pin = pins->pdata[*next];
        if (pin->track != track || !ends_before(&pin->call, &calls[count - 1]))
            break;
        const size_t first = done;
        while (ends_before(&calls[done], &pin->call))
            done++;
        archive_write_calls(archive, track, calls + first, done - first);
        archive_write_calls(archive, track, &pin->call, 1);
    }
    archive_write_calls(archive, track, calls + done, count - done);
}

/* Returns the index of the first pin, from `next` on, that is another track's. */
static guint write_track(struct archive *archive, struct track *track, uint64_t threshold,
                         const GPtrArray *pins, guint next)
{
    struct call_chunk *chunk = track->kept_calls ? track->kept_calls->first : NULL;

    for (; chunk; chunk = chunk->next) {
        struct call calls[LARGEST_CHUNK];
        const size_t count = call_chunk_read(chunk, threshold, calls);
        if (count > 0)
            write_merged(archive, track, calls, count, pins, &next);
    }
    for (; next < pins->len && ((struct pin *)pins->pdata[next])->track == track; next++)
        archive_write_calls(archive, track, &((struct pin *)pins->pdata[next])->call, 1);
    return next;
}

static void write_mark(void *archive, struct mark *mark)
{
    archive_write_mark(archive, mark);
}

void budget_write(struct recording *recording, struct selection *selection, struct archive *archive)
{
    g_autoptr(GPtrArray) pins = g_steal_pointer(&selection->pins);
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    const uint64_t threshold = timeline_threshold(recording->timeline);

    for (guint next = 0; next < pins->len;) {
        struct track *track = ((struct pin *)pins->pdata[next])->track;
        g_hash_table_add(written, track);
        next = write_track(archive, track, threshold, pins, next);
    }
    for (const GList *link = recording->timeline->lists.head; link; link = link->next) {
        const struct call_list *list = link->data;
        if (!g_hash_table_contains(written, list->track))
            write_track(archive, list->track, threshold, pins, pins->len);
    }
    quotas_visit(recording->quotas, write_mark, archive);
}

#include "cli/check/unfold.h"

#include "fxt/keys.h"

enum { MAX_OPEN_SLICES = 1 << 16 };

/* Finds the overlapped blocks, by going through each thread's stubs in order of time. */
struct sweep {
    struct disk_sort *unfolded, *overlapped;
    struct fxt_thread thread;
    GSequence *ends;    /* of the slices and blocks begun so far that are still to end */
    uint64_t untracked; /* the latest end that did not fit in `ends` */
    uint64_t blocks_end;
    struct event_stub block; /* not overlapped so far; there is none if its count is 0 */
};

struct reading {
    struct disk_sort *unfolded, *overlapped;
    const struct event_stub *next;
    GHashTable *unread; /* by thread, a stub with the count of events still to be read */
    GError *error;
};

static int compare_ends(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return COMPARE(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

/* Returns the first end after `time`, and drops the earlier ones. */
static uint64_t next_end(GSequence *ends, uint64_t time)
{
    while (!g_sequence_is_empty(ends)) {
        GSequenceIter *first = g_sequence_get_begin_iter(ends);
        uint64_t end = GPOINTER_TO_SIZE(g_sequence_get(first));
        if (end > time)
            return end;
        g_sequence_remove(first);
    }
    return UINT64_MAX;
}

static void release_block(struct sweep *sweep, bool overlapped)
{
    if (sweep->block.count)
        disk_sort_add(overlapped ? sweep->overlapped : sweep->unfolded, &sweep->block);
    sweep->block.count = 0;
}

static void sweep_stub(struct sweep *sweep, const struct event_stub *stub)
{
    if (!fxt_same_thread(stub->thread, sweep->thread)) {
        release_block(sweep, false);
        next_end(sweep->ends, UINT64_MAX);
        sweep->thread = stub->thread;
        sweep->untracked = sweep->blocks_end = 0;
    }
    bool is_slice = stub->type == FXT_EVENT_COMPLETE;
    release_block(sweep, stub->time < sweep->block.end + event_stub_is_flow(stub));
    uint64_t first_end = next_end(sweep->ends, stub->time);
    if (stub->count > 1) {
        sweep->block = *stub;
        if (first_end < stub->end || stub->time < MAX(sweep->untracked, sweep->blocks_end))
            release_block(sweep, true);
        sweep->blocks_end = MAX(sweep->blocks_end, stub->end);
        return;
    }
    disk_sort_add(sweep->unfolded, stub);
    if (is_slice && g_sequence_get_length(sweep->ends) < MAX_OPEN_SLICES)
        g_sequence_insert_sorted(sweep->ends, GSIZE_TO_POINTER(stub->end), compare_ends, NULL);
    else if (is_slice)
        sweep->untracked = MAX(sweep->untracked, stub->end);
}

static void read_slice(struct reading *reading, const struct event_stub *slice)
{
    if (reading->next && reading->next->offset == slice->offset) {
        g_hash_table_add(reading->unread, g_memdup2(reading->next, sizeof *slice));
        reading->next = disk_sort_next(reading->overlapped, &reading->error);
    }
    struct event_stub *block = g_hash_table_lookup(reading->unread, &slice->thread);
    if (!block)
        return;
    disk_sort_add(reading->unfolded, slice);
    if (--block->count == 0)
        g_hash_table_remove(reading->unread, &slice->thread);
}

static uint64_t next_needed(const struct reading *reading)
{
    if (g_hash_table_size(reading->unread) > 0)
        return 0;
    return reading->next ? reading->next->offset : UINT64_MAX;
}

static uint64_t first_needed(void *context, const struct record_range *range G_GNUC_UNUSED)
{
    return next_needed(context);
}

static void read_record(void *context, const struct fxt_record *record, uint64_t offset)
{
    if (is_valid_slice(record)) {
        struct event_stub slice = event_stub_of_record(record, offset);
        read_slice(context, &slice);
    }
}

static void read_run(void *context, const struct fxt_slice_run *run)
{
    for (size_t i = 0; i < run->count && next_needed(context) < fxt_run_offset(run, run->count);
         i++) {
        struct event_stub slice = event_stub_of_run(run, i);
        read_slice(context, &slice);
    }
}

static bool read_blocks(const struct passes *passes, const struct sweep *sweep, GError **error)
{
    G_STATIC_ASSERT(offsetof(struct event_stub, thread) == 0);
    g_autoptr(GHashTable) unread =
        g_hash_table_new_full(fxt_thread_hash, fxt_thread_equal, g_free, NULL);
    struct reading reading = {sweep->unfolded, sweep->overlapped, NULL, unread, NULL};
    reading.next = disk_sort_next(sweep->overlapped, &reading.error);
    struct pass pass = {read_record, read_run, first_needed, &reading};
    if (reading.next && !passes_read_again(passes, "checking nesting", &pass, error))
        return false;
    if (reading.error)
        g_propagate_error(error, reading.error);
    return !reading.error;
}

bool unfold_blocks(const struct passes *passes, struct disk_sort *folded,
                   struct disk_sort *unfolded, GError **error)
{
    struct sweep sweep = {.unfolded = unfolded,
                          .overlapped = event_stub_sorter_by_offset(),
                          .ends = g_sequence_new(NULL)};
    GError *failure = NULL;
    for (const struct event_stub *stub; (stub = disk_sort_next(folded, &failure));)
        sweep_stub(&sweep, stub);
    release_block(&sweep, false);
    if (failure)
        g_propagate_error(error, failure);
    bool done = !failure && read_blocks(passes, &sweep, error);
    g_sequence_free(sweep.ends);
    disk_sort_free(sweep.overlapped);
    return done;
}

#include "cli/cut/pairs.h"

#include "analysis/slices/async_walk.h"
#include "analysis/slices/nesting_walk.h"

enum { MEMORY = 16 << 20 };

struct pairs {
    uint64_t event_count;
    struct disk_sort *events, *async_events;
    struct disk_sort *ahead, *behind; /* the pairs, which move from one to the other in a pass */
    const struct pair *next;
    GError *error; /* the first failure */
};

static int by_offset(const void *left, const void *right)
{
    const struct pair *a = left, *b = right;
    return COMPARE(a->offset, b->offset);
}

static struct disk_sort *new_pair_sorter(void)
{
    return disk_sort_new(sizeof(struct pair), by_offset, MEMORY);
}

struct pairs *pairs_new(void)
{
    struct pairs *pairs = g_new(struct pairs, 1);
    *pairs = (struct pairs){.events = event_stub_sorter_by_time(),
                            .async_events = async_sorter_new(),
                            .ahead = new_pair_sorter(),
                            .behind = new_pair_sorter()};
    return pairs;
}

void pairs_free(struct pairs *pairs)
{
    g_clear_pointer(&pairs->events, disk_sort_free);
    g_clear_pointer(&pairs->async_events, disk_sort_free);
    disk_sort_free(pairs->ahead);
    disk_sort_free(pairs->behind);
    g_clear_error(&pairs->error);
    g_free(pairs);
}

uint64_t pairs_event_count(const struct pairs *pairs)
{
    return pairs->event_count;
}

bool pairs_check(const struct pairs *pairs, GError **error)
{
    if (pairs->error)
        g_propagate_error(error, g_error_copy(pairs->error));
    return !pairs->error;
}

void pairs_note(struct pairs *pairs, const struct fxt_record *record, uint64_t offset, bool tag)
{
    if (is_async_edge(record)) {
        async_sorter_add(pairs->async_events, record, offset);
        return;
    }
    struct event_stub stub = event_stub_of_record(record, offset);
    stub.id = tag;
    disk_sort_add(pairs->events, &stub);
    pairs->event_count++;
}

struct matching {
    struct pairs *pairs;
    void (*visit)(void *context, const struct pair *pair);
    void *context;
};

/* Stores the pair under the offset of each of its events. `end_offset` is NULL if it has no end. */
static void store(struct pairs *pairs, struct pair pair, const uint64_t *end_offset)
{
    disk_sort_add(pairs->behind, &pair);
    if (end_offset) {
        pair.offset = *end_offset;
        disk_sort_add(pairs->behind, &pair);
    }
}

static void store_slice(void *context, const struct nested_slice *slice,
                        const struct nested_slice *parent G_GNUC_UNUSED,
                        const struct event_stub *end)
{
    const struct matching *matching = context;
    const struct event_stub *begin = &slice->stub;
    struct pair pair = {begin->offset,
                        begin->offset,
                        {begin->thread, begin->time, end ? end->time : UINT64_MAX},
                        begin->id};
    store(matching->pairs, pair, end ? &end->offset : NULL);
    matching->visit(matching->context, &pair);
}

static void store_async(void *pairs, const struct async_stub *begin, const struct async_stub *end,
                        bool nests G_GNUC_UNUSED)
{
    if (begin)
        store(pairs,
              (struct pair){begin->offset,
                            begin->offset,
                            {begin->thread, begin->time, end ? end->time : UINT64_MAX},
                            0},
              end ? &end->offset : NULL);
}

void pairs_match(struct pairs *pairs, void (*visit)(void *context, const struct pair *pair),
                 void *context)
{
    struct matching matching = {pairs, visit, context};
    struct nesting_visitor visitor = {.leave = store_slice, .context = &matching};
    if (nesting_walk(pairs->events, &visitor, NESTING_MAX_DEPTH, &pairs->error))
        async_walk(pairs->async_events, store_async, pairs, &pairs->error);
    g_clear_pointer(&pairs->events, disk_sort_free);
    g_clear_pointer(&pairs->async_events, disk_sort_free);
}

static void advance(struct pairs *pairs)
{
    if (pairs->next)
        disk_sort_add(pairs->behind, pairs->next);
    pairs->next = pairs->error ? NULL : disk_sort_next(pairs->ahead, &pairs->error);
}

void pairs_rewind(struct pairs *pairs)
{
    while (pairs->next)
        advance(pairs);
    disk_sort_free(pairs->ahead);
    pairs->ahead = pairs->behind;
    pairs->behind = new_pair_sorter();
    advance(pairs);
}

const struct pair *pairs_find(struct pairs *pairs, uint64_t offset)
{
    while (pairs->next && pairs->next->offset < offset)
        advance(pairs);
    return pairs->next && pairs->next->offset == offset ? pairs->next : NULL;
}

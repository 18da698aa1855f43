#include "analysis/slices/async_walk.h"

#include "analysis/slices/nesting_walk.h"
#include "base/hash.h"
#include "fxt/keys.h"

/* An end event looks this far for its span, so that spans which never end cannot make it slow. */
enum { MEMORY = 8 << 20, MAX_SEARCH = 1 << 12 };

struct async_span {
    struct async_stub begin, end;
    guint depth;
};

struct walk {
    async_visitor *visit;
    void *context;
    GArray *open;   /* the spans of the present id, the latest last */
    GArray *buried; /* spans that ended under later ones, which may yet end at the same time */
};

static int by_id_and_time(const void *left, const void *right)
{
    const struct async_stub *a = left, *b = right;
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->time, b->time);
}

struct disk_sort *async_sorter_new(void)
{
    return disk_sort_new(sizeof(struct async_stub), by_id_and_time, MEMORY);
}

void async_sorter_add(struct disk_sort *sorter, const struct fxt_record *edge, uint64_t offset)
{
    uint64_t label =
        hash_combine(hash_mix(fxt_string_hash(&edge->category)), fxt_string_hash(&edge->name));
    disk_sort_add(sorter, &(struct async_stub){edge->thread, edge->event.id, edge->time, offset,
                                               (uint32_t)label, edge->event.type});
}

static struct async_span *span_at(const GArray *spans, guint index)
{
    return &g_array_index(spans, struct async_span, index);
}

static bool began_after(const struct async_stub *a, const struct async_stub *b)
{
    return a->time != b->time ? a->time > b->time : a->offset > b->offset;
}

/* Call it when no more spans can end at the time of the last event. */
static void visit_buried(struct walk *walk)
{
    const struct async_span *top =
        walk->open->len ? span_at(walk->open, walk->open->len - 1) : NULL;
    for (guint i = 0; i < walk->buried->len; i++) {
        const struct async_span *span = span_at(walk->buried, i);
        walk->visit(walk->context, &span->begin, &span->end,
                    span->depth < PERFETTO_LEVELS &&
                        !(top && began_after(&top->begin, &span->begin)));
    }
    g_array_set_size(walk->buried, 0);
}

static void visit_open(struct walk *walk)
{
    for (guint i = 0; i < walk->open->len; i++) {
        const struct async_span *span = span_at(walk->open, i);
        walk->visit(walk->context, &span->begin, NULL, span->depth < PERFETTO_LEVELS);
    }
    g_array_set_size(walk->open, 0);
}

/* Returns the index of the end event's span plus 1, or 0 if it has none. */
static guint find_span(const GArray *open, const struct async_stub *end)
{
    guint found = 0;
    for (guint i = open->len; i > 0 && open->len - i < MAX_SEARCH; i--) {
        const struct async_stub *begin = &span_at(open, i - 1)->begin;
        if (begin->label == end->label && begin->thread.pid == end->thread.pid)
            return i;
        if (begin->label == end->label && found == 0)
            found = i;
    }
    return found;
}

static void end_span(struct walk *walk, const struct async_stub *end)
{
    guint found = find_span(walk->open, end);
    if (found == 0) {
        walk->visit(walk->context, NULL, end, true);
        return;
    }
    struct async_span span = *span_at(walk->open, found - 1);
    span.end = *end;
    if (found == walk->open->len)
        walk->visit(walk->context, &span.begin, end, span.depth < PERFETTO_LEVELS);
    else
        g_array_append_val(walk->buried, span);
    g_array_remove_index(walk->open, found - 1);
}

bool async_walk(struct disk_sort *sorter, async_visitor *visit, void *context, GError **error)
{
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(struct async_span));
    g_autoptr(GArray) buried = g_array_new(FALSE, FALSE, sizeof(struct async_span));
    struct walk walk = {visit, context, open, buried};
    struct async_stub last = {0};
    GError *failure = NULL;
    for (const struct async_stub *stub; (stub = disk_sort_next(sorter, &failure)); last = *stub) {
        bool begins = stub->type == FXT_EVENT_ASYNC_BEGIN;
        if (begins || stub->id != last.id || stub->time != last.time)
            visit_buried(&walk);
        if (stub->id != last.id || open->len == NESTING_MAX_DEPTH)
            visit_open(&walk);
        if (begins)
            g_array_append_vals(open, &(struct async_span){.begin = *stub, .depth = open->len}, 1);
        else
            end_span(&walk, stub);
    }
    visit_buried(&walk);
    visit_open(&walk);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

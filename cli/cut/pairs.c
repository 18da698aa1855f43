#include "cli/cut/pairs.h"

enum { MEMORY = 16 << 20 };

static int by_offset(const void *left, const void *right)
{
    const struct pair *a = left, *b = right;
    return COMPARE(a->offset, b->offset);
}

static struct disk_sort *new_pair_sorter(void)
{
    return disk_sort_new(sizeof(struct pair), by_offset, MEMORY);
}

struct pairs pairs_new(void)
{
    return (struct pairs){.events = event_stub_sorter_by_time(),
                          .ahead = new_pair_sorter(),
                          .behind = new_pair_sorter()};
}

void pairs_clear(struct pairs *pairs)
{
    g_clear_pointer(&pairs->events, disk_sort_free);
    disk_sort_free(pairs->ahead);
    disk_sort_free(pairs->behind);
    g_clear_error(&pairs->error);
}

void pairs_note(struct pairs *pairs, const struct fxt_record *record, uint64_t offset, bool tag)
{
    struct event_stub stub = event_stub_of_record(record, offset);
    stub.id = tag;
    disk_sort_add(pairs->events, &stub);
    pairs->event_count++;
}

/* `end` is NULL for a slice that has none. */
static struct pair close_innermost(struct pairs *pairs, GArray *stack, const struct event_stub *end)
{
    struct pair pair = g_array_index(stack, struct pair, stack->len - 1);
    g_array_set_size(stack, stack->len - 1);
    pair.span.end = end ? end->time : UINT64_MAX;
    disk_sort_add(pairs->behind, &pair);
    if (end) {
        pair.offset = end->offset;
        disk_sort_add(pairs->behind, &pair);
    }
    return pair;
}

void pairs_match(struct pairs *pairs, void (*visit)(void *context, const struct pair *pair),
                 void *context)
{
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(struct pair));
    const struct event_stub *stub = disk_sort_next(pairs->events, &pairs->error);
    while ((stub || stack->len > 0) && !pairs->error) {
        bool same_thread =
            stub &&
            (stack->len == 0 ||
             fxt_same_thread(stub->thread, g_array_index(stack, struct pair, 0).span.thread));
        if (same_thread && stub->type == FXT_EVENT_BEGIN) {
            struct pair begun = {
                stub->offset, stub->offset, {stub->thread, stub->time, 0}, stub->id};
            g_array_append_val(stack, begun);
        } else if (stack->len > 0) {
            struct pair pair = close_innermost(pairs, stack, same_thread ? stub : NULL);
            visit(context, &pair);
        }
        if (stack->len > MAX_LEVELS)
            set_depth_error(&pairs->error);
        else if (same_thread)
            stub = disk_sort_next(pairs->events, &pairs->error);
    }
    g_clear_pointer(&pairs->events, disk_sort_free);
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

#include "formats/export/tie_group.h"

#include "analysis/slices/event_stub.h"

/* An event that is not to move has the rank of the shortest slice before it. */
static uint64_t rank_of(const struct timed_item *item, enum fxt_event_type type,
                        struct track_ties *track)
{
    if (type == FXT_EVENT_COMPLETE && item->end > item->time) {
        track->earliest_end = MIN(track->earliest_end, item->end);
        return item->end;
    }
    if (type == FXT_EVENT_END && track->begun == 0)
        return UINT64_MAX;
    track->begun += type == FXT_EVENT_BEGIN;
    track->begun -= type == FXT_EVENT_END;
    return track->earliest_end;
}

void tie_group_add(struct tie_group *group, const struct timed_item *item, enum fxt_event_type type,
                   struct track_ties *track)
{
    const size_t size = sizeof *item + item->size;

    if (group->count == group->capacity) {
        group->capacity = 2 * group->capacity + 16;
        group->ties = g_renew(struct tie, group->ties, group->capacity);
    }
    if (size > group->size - group->used) {
        group->size = 2 * (group->used + size);
        group->items = g_realloc(group->items, group->size);
    }
    group->number += group->count == 0;
    if (track->group != group->number)
        *track = (struct track_ties){group->number, UINT64_MAX, 0};

    const uint64_t rank = rank_of(item, type, track);
    group->is_disordered |= rank > track->earliest_end;
    group->ties[group->count++] = (struct tie){rank, group->used};
    memcpy(group->items + group->used, item, size);
    group->used += size;
}

static int by_rank(const void *left, const void *right)
{
    const struct tie *a = left, *b = right;

    return a->rank != b->rank ? COMPARE(b->rank, a->rank) : COMPARE(a->offset, b->offset);
}

void tie_group_sort(struct tie_group *group)
{
    if (group->is_disordered)
        qsort(group->ties, group->count, sizeof *group->ties, by_rank);
}

void tie_group_empty(struct tie_group *group)
{
    group->count = group->used = 0;
    group->is_disordered = false;
}

void tie_group_clear(struct tie_group *group)
{
    g_free(group->ties);
    g_free(group->items);
}

/* The calls kept for one track, in the order in which they ended: children before their parent. */
#ifndef MANAGER_CALL_LIST_H
#define MANAGER_CALL_LIST_H

#include "manager/call.h"
#include "manager/chunk_pool.h"
#include "manager/track.h"

struct call_chunk {
    struct call_chunk *previous, *next;
    uint32_t count, room;
    struct call calls[];
};

struct call_list {
    GList link; /* in the timeline */
    struct track *track;
    struct chunk_pool *pool;
    struct call_chunk *first, *last;
};

/* An empty pool for lists to share. */
struct chunk_pool call_chunk_pool(void);

/* The list becomes the track's `kept_calls`, and holds a reference to it. */
struct call_list *call_list_new(struct track *track, struct chunk_pool *pool);
void call_list_free(struct call_list *list);

void call_list_append(struct call_list *list, const struct call *calls, size_t count);

/* Drops the calls shorter than `threshold`, and returns how many. */
uint32_t call_chunk_filter(struct call_chunk *chunk, uint64_t threshold);

/* Does that, and packs the rest towards the front,
 * which may free the chunk. Returns how many it dropped. */
size_t call_list_sweep(struct call_list *list, struct call_chunk *chunk, uint64_t threshold);

#endif

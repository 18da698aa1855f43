#include "manager/call_list.h"

#include <string.h>

/* Chunks grow, so that a thread with three calls costs little; they come in few sizes, so that what
 * a sweep frees is used again. */
enum { SMALLEST_CHUNK = 4, LARGEST_CHUNK = 1024, CHUNK_GROWTH = 4 };

static size_t chunk_bytes(uint32_t room)
{
    return sizeof(struct call_chunk) + room * sizeof(struct call);
}

struct chunk_pool call_chunk_pool(void)
{
    return (struct chunk_pool){chunk_bytes(LARGEST_CHUNK)};
}

static struct call_chunk *allocate_chunk(const struct call_list *list, uint32_t room)
{
    return room == LARGEST_CHUNK ? chunk_pool_take(list->pool) : g_malloc(chunk_bytes(room));
}

static void free_chunk(const struct call_list *list, struct call_chunk *chunk)
{
    if (chunk->room == LARGEST_CHUNK)
        chunk_pool_give(list->pool, chunk);
    else
        g_free(chunk);
}

struct call_list *call_list_new(struct track *track, struct chunk_pool *pool)
{
    struct call_list *list = g_new0(struct call_list, 1);

    list->link.data = list;
    list->pool = pool;
    list->track = track_ref(track);
    return track->kept_calls = list;
}

static void remove_chunk(struct call_list *list, struct call_chunk *chunk)
{
    *(chunk->previous ? &chunk->previous->next : &list->first) = chunk->next;
    *(chunk->next ? &chunk->next->previous : &list->last) = chunk->previous;
    free_chunk(list, chunk);
}

void call_list_free(struct call_list *list)
{
    for (struct call_chunk *chunk = list->first, *next; chunk; chunk = next) {
        next = chunk->next;
        free_chunk(list, chunk);
    }
    list->track->kept_calls = NULL;
    track_unref(list->track);
    g_free(list);
}

static void add_chunk(struct call_list *list)
{
    uint32_t room =
        list->last ? MIN(list->last->room * CHUNK_GROWTH, LARGEST_CHUNK) : SMALLEST_CHUNK;
    struct call_chunk *chunk = allocate_chunk(list, room);

    *chunk = (struct call_chunk){.previous = list->last, .room = room};
    *(list->last ? &list->last->next : &list->first) = chunk;
    list->last = chunk;
}

/* Returns how many fitted. */
static uint32_t fill(struct call_chunk *chunk, const struct call *calls, size_t count)
{
    uint32_t fitted = (uint32_t)MIN(count, chunk->room - chunk->count);

    memcpy(&chunk->calls[chunk->count], calls, fitted * sizeof *calls);
    chunk->count += fitted;
    return fitted;
}

void call_list_append(struct call_list *list, const struct call *calls, size_t count)
{
    for (size_t done = 0; done < count; done += fill(list->last, calls + done, count - done))
        if (!list->last || list->last->count == list->last->room)
            add_chunk(list);
}

/* Without a branch, which would be mispredicted all the time. */
uint32_t call_chunk_filter(struct call_chunk *chunk, uint64_t threshold)
{
    const uint32_t count = chunk->count;
    struct call *kept = chunk->calls;

    for (uint32_t i = 0; i < count; i++) {
        struct call call = chunk->calls[i];
        *kept = call;
        kept += call_duration(&call) >= threshold;
    }
    chunk->count = (uint32_t)(kept - chunk->calls);
    return count - chunk->count;
}

size_t call_list_sweep(struct call_list *list, struct call_chunk *chunk, uint64_t threshold)
{
    uint32_t dropped = call_chunk_filter(chunk, threshold);
    uint32_t moved = chunk->previous ? fill(chunk->previous, chunk->calls, chunk->count) : 0;

    chunk->count -= moved;
    if (chunk->count == 0)
        remove_chunk(list, chunk);
    else if (moved > 0)
        memmove(chunk->calls, &chunk->calls[moved], chunk->count * sizeof(struct call));
    return dropped;
}

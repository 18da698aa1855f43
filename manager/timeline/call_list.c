#include "manager/timeline/call_list.h"

#include <string.h>

/* Chunks grow, so that a thread with three calls costs little; they come in few sizes, so that what
 * a sweep frees is used again. */
enum { SMALLEST_CHUNK = 4, CHUNK_GROWTH = 4 };

enum { DEPTH_SHIFT = 2, FUNCTION_SHIFT = 10, MAX_PACKED_FUNCTIONS = 1 << (32 - FUNCTION_SHIFT) };

_Static_assert((CALL_UNFINISHED | CALL_INHERITED) < 1 << DEPTH_SHIFT, "the flags must fit");
_Static_assert(MAX_TIMELINE_DEPTH < 1 << (FUNCTION_SHIFT - DEPTH_SHIFT), "the depth must fit");

static bool is_apart(struct packed_call call)
{
    return call.duration == UINT32_MAX;
}

static struct packed_call pack(struct call_list *list, const struct call *call)
{
    if (G_UNLIKELY(call_duration(call) >= UINT32_MAX || call->function >= MAX_PACKED_FUNCTIONS)) {
        list->has_calls_apart = true;
        return (struct packed_call){.apart = g_memdup2(call, sizeof *call), .duration = UINT32_MAX};
    }
    return (struct packed_call){
        .end = call->end,
        .duration = (uint32_t)call_duration(call),
        .identity =
            call->function << FUNCTION_SHIFT | (uint32_t)call->depth << DEPTH_SHIFT | call->flags,
    };
}

static struct call unpack(struct packed_call call)
{
    if (G_UNLIKELY(is_apart(call)))
        return *call.apart;
    return (struct call){call.end - call.duration, call.end, call.identity >> FUNCTION_SHIFT,
                         (uint8_t)(call.identity >> DEPTH_SHIFT),
                         call.identity % (1 << DEPTH_SHIFT)};
}

static size_t chunk_bytes(uint32_t room)
{
    return sizeof(struct call_chunk) + room * sizeof(struct packed_call);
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
        for (uint32_t i = 0; list->has_calls_apart && i < chunk->count; i++)
            if (is_apart(chunk->calls[i]))
                g_free(chunk->calls[i].apart);
        free_chunk(list, chunk);
    }
    g_clear_pointer(&list->place, g_sequence_remove);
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

void call_list_append(struct call_list *list, const struct call *calls, size_t count)
{
    while (count > 0) {
        if (!list->last || list->last->count == list->last->room)
            add_chunk(list);
        struct call_chunk *chunk = list->last;
        struct packed_call *space = &chunk->calls[chunk->count];
        const uint32_t fitted = (uint32_t)MIN(count, chunk->room - chunk->count);
        for (uint32_t i = 0; i < fitted; i++)
            space[i] = pack(list, &calls[i]);
        chunk->count += fitted;
        calls += fitted;
        count -= fitted;
    }
}

void call_list_visit(const struct call_list *list,
                     void (*visit)(void *context, const struct call *call), void *context)
{
    for (const struct call_chunk *chunk = list->first; chunk; chunk = chunk->next) {
        for (uint32_t i = 0; i < chunk->count; i++) {
            const struct call call = unpack(chunk->calls[i]);
            visit(context, &call);
        }
    }
}

/* The next two functions do not branch on a duration, which would often be mispredicted. */

size_t call_chunk_read(const struct call_chunk *chunk, uint64_t threshold,
                       struct call calls[LARGEST_CHUNK])
{
    struct call *kept = calls;

    for (uint32_t i = 0, count = chunk->count; i < count; i++) {
        const struct call call = unpack(chunk->calls[i]);
        *kept = call;
        kept += call_duration(&call) >= threshold;
    }
    return (size_t)(kept - calls);
}

static inline uint64_t duration_of(struct packed_call call)
{
    return G_UNLIKELY(is_apart(call)) ? call_duration(call.apart) : call.duration;
}

static uint32_t drop_short_calls(struct call_chunk *chunk, struct ties *ties)
{
    const uint32_t count = chunk->count;
    const uint64_t shortest = ties->shortest, span = ties->threshold - shortest;
    const uint64_t excess = ties->count - MIN(ties->count, ties->room);
    uint64_t ties_dropped = 0;
    struct packed_call *kept = chunk->calls;

    for (uint32_t i = 0; i < count; i++) {
        const struct packed_call call = chunk->calls[i];
        const uint64_t duration = duration_of(call);
        const unsigned drops_tie = (unsigned)(duration - shortest < span) & (ties_dropped < excess);
        const unsigned stays = (duration >= shortest) - drops_tie;
        *kept = call;
        kept += stays;
        ties_dropped += drops_tie;
        if (G_UNLIKELY(is_apart(call)) && !stays)
            g_free(call.apart);
    }
    ties->count -= ties_dropped;
    chunk->count = (uint32_t)(kept - chunk->calls);
    return count - chunk->count;
}

static void move_to_front(struct call_chunk *chunk, struct call_chunk *previous)
{
    const uint32_t moved = MIN(chunk->count, previous->room - previous->count);

    memcpy(&previous->calls[previous->count], chunk->calls, moved * sizeof *chunk->calls);
    previous->count += moved;
    chunk->count -= moved;
    memmove(chunk->calls, &chunk->calls[moved], chunk->count * sizeof *chunk->calls);
}

size_t call_list_sweep(struct call_list *list, struct call_chunk *chunk, struct ties *ties)
{
    const uint32_t dropped = drop_short_calls(chunk, ties);

    if (chunk->previous)
        move_to_front(chunk, chunk->previous);
    if (chunk->count == 0)
        remove_chunk(list, chunk);
    return dropped;
}

/* A tie that goes for want of its parent passes its turn to the next. */
static bool takes_turn(struct tie_choice *choice, const struct call *call, bool has_parent)
{
    choice->credit += choice->ties.room;
    if (!has_parent || choice->credit < choice->ties.count)
        return false;
    choice->credit -= choice->ties.count;
    choice->calls += !(call->flags & CALL_INHERITED);
    return true;
}

/* It goes backwards, so that a parent comes before its children. */
void call_list_choose_ties(struct call_list *list, struct tie_choice *choice)
{
    const uint64_t shortest = choice->ties.shortest, threshold = choice->ties.threshold;
    /* For each depth, the start of the call last seen there, or UINT64_MAX unless it stays. */
    uint64_t starts[MAX_TIMELINE_DEPTH + 1];

    memset(starts, 0xff, sizeof starts);
    starts[0] = 0;
    for (struct call_chunk *chunk = list->last; chunk; chunk = chunk->previous) {
        for (struct packed_call *packed = chunk->calls + chunk->count; packed > chunk->calls;) {
            const struct call call = unpack(*--packed);
            bool stays = call_duration(&call) >= shortest;
            if (call_duration(&call) - shortest < threshold - shortest &&
                !(stays = takes_turn(choice, &call, starts[call.depth - 1] <= call.start))) {
                if (is_apart(*packed))
                    packed->apart->start = call.end;
                else
                    packed->duration = 0;
            }
            starts[call.depth] = stays ? call.start : UINT64_MAX;
        }
    }
}

bool call_cursor_find(struct call_cursor *cursor, const struct call *call)
{
    for (const struct call_chunk *chunk; (chunk = cursor->chunk);
         *cursor = (struct call_cursor){chunk->next}) {
        if (chunk->count == 0 || unpack(chunk->calls[chunk->count - 1]).end < call->end)
            continue;
        for (; cursor->index < chunk->count; cursor->index++) {
            const struct call held = unpack(chunk->calls[cursor->index]);
            if (!call_ends_before(&held, call))
                return held.start == call->start && !call_ends_before(call, &held);
        }
    }
    return false;
}

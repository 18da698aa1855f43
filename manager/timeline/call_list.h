/* The calls kept for one track, in the order in which they ended: children before their parent. */
#ifndef MANAGER_TIMELINE_CALL_LIST_H
#define MANAGER_TIMELINE_CALL_LIST_H

#include "manager/calls/call.h"
#include "manager/calls/track.h"
#include "manager/timeline/chunk_pool.h"

enum { LARGEST_CHUNK = 1024 };

/* A call packed into 16 bytes. One that lasts over four seconds, or whose function id is too large,
 * is allocated separately. */
struct packed_call {
    union {
        uint64_t end;
        struct call *apart;
    };
    uint32_t duration; /* UINT32_MAX if it is kept apart */
    uint32_t identity; /* function, depth and flags */
};

struct call_chunk {
    struct call_chunk *previous, *next;
    uint32_t count, room;
    struct packed_call calls[];
};

struct call_list {
    GList link; /* in the timeline */
    struct track *track;
    struct chunk_pool *pool;
    struct call_chunk *first, *last;
    GSequenceIter *place; /* among the timeline's ended lists; NULL while the track goes on */
    /* Inherited calls do not count, or the stubs between a fork and its exec would outrank the
     * programs that they start. */
    uint64_t longest_ns;
    bool has_calls_apart; /* it has, or once had, a call that is allocated separately */
};

/* Returns an empty pool of the largest chunks, for lists to share. */
struct chunk_pool call_chunk_pool(void);

/* The list becomes the track's `kept_calls`, and holds a reference to it. */
struct call_list *call_list_new(struct track *track, struct chunk_pool *pool);
void call_list_free(struct call_list *list);

void call_list_append(struct call_list *list, const struct call *calls, size_t count);

void call_list_visit(const struct call_list *list,
                     void (*visit)(void *context, const struct call *call), void *context);

/* Copies out the calls of at least `threshold`, and returns how many. */
size_t call_chunk_read(const struct call_chunk *chunk, uint64_t threshold,
                       struct call calls[LARGEST_CHUNK]);

/* The calls that last at least `shortest`, but less than `threshold`. */
struct ties {
    uint64_t shortest, threshold;
    uint64_t count, room; /* in all lists together: how many there are, and how many may stay */
};

/* Drops the chunk's calls that are shorter than ties, and ties while there are too many. It moves
 * the rest towards the front, which may free the chunk. Returns how many it dropped. */
size_t call_list_sweep(struct call_list *list, struct call_chunk *chunk, struct ties *ties);

struct tie_choice {
    struct ties ties;
    uint64_t credit; /* spreads the ties that stay evenly */
    uint64_t calls;  /* those that stay and are not inherited */
};

/* Chooses the list's share of the ties, each only if its parent stays. It takes away the duration
 * of the others, so `ties.shortest` must be above 0. */
void call_list_choose_ties(struct call_list *list, struct tie_choice *choice);

/* To make one, set `chunk` to a list's first. */
struct call_cursor {
    const struct call_chunk *chunk;
    uint32_t index;
};

/* Whether the list has this call. Ask for calls in the order in which they ended. */
bool call_cursor_find(struct call_cursor *cursor, const struct call *call);

#endif

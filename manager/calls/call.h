/* A call as the timeline holds it. */
#ifndef MANAGER_CALLS_CALL_H
#define MANAGER_CALLS_CALL_H

#include <stdbool.h>
#include <stdint.h>

/* Perfetto loses the nesting past 255, and waits and annotations need room below the calls. */
enum { MAX_TIMELINE_DEPTH = 240 };

enum { CALL_UNFINISHED = 1, CALL_INHERITED = 2 };

struct call {
    uint64_t start, end;
    uint32_t function;
    uint16_t depth; /* 1 for an outermost call */
    uint16_t flags;
};

static inline uint64_t call_duration(const struct call *call)
{
    return call->end - call->start;
}

/* Of calls that end together, the deepest ends first. */
static inline bool call_ends_before(const struct call *a, const struct call *b)
{
    return a->end < b->end || (a->end == b->end && a->depth > b->depth);
}

#endif

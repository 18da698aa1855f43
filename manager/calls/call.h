/* A call as the timeline holds it. */
#ifndef MANAGER_CALLS_CALL_H
#define MANAGER_CALLS_CALL_H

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

#endif

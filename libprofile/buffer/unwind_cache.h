/* A thread's cache of the stacks that it has unwound.
 *
 * Unwinding is a chain of look-ups, each of which waits for the one before. But if every frame has
 * a fixed size, two stacks with the same return addresses at the same offsets are the same stack.
 * So the cache keeps those, and the next time they only need to be compared. */
#ifndef LIBPROFILE_BUFFER_UNWIND_CACHE_H
#define LIBPROFILE_BUFFER_UNWIND_CACHE_H

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>

enum { UNWIND_CACHE_BITS = 6, MAX_CACHED_STEPS = 29 };

struct cached_stack {
    alignas(64) uint64_t return_address; /* the innermost; 0 if the entry is not in use */
    uint64_t extent;                     /* from the first stack pointer to where unwinding stops */
    uint32_t rules_epoch;
    uint16_t length;
    bool joins_calls;
    /* Each is a return address, and in the high bits its offset in words from the first stack
     * pointer. */
    uint64_t steps[MAX_CACHED_STEPS];
};

struct unwind_cache {
    struct cached_stack stacks[1 << UNWIND_CACHE_BITS];
};

#endif

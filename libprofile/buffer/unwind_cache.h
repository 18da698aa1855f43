/* A thread's cache of the stacks that it has unwound.
 *
 * Unwinding is a chain of look-ups, each of which waits for the one before. But if every frame has
 * a fixed size, two stacks with the same return addresses at the same offsets are the same stack.
 * So the cache keeps those, and the next time they only need to be compared. A frame that is found
 * by its frame pointer has the same size if that points to the same offset. */
#ifndef LIBPROFILE_BUFFER_UNWIND_CACHE_H
#define LIBPROFILE_BUFFER_UNWIND_CACHE_H

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>

enum { UNWIND_CACHE_BITS = 6, MAX_CACHED_STEPS = 29 };

/* The frame pointer must point to the word before the return address, which holds the next one. */
#define STEP_BY_FRAME_POINTER (UINT64_C(1) << 63)

struct cached_stack {
    alignas(64) uint64_t return_address; /* the innermost; 0 if the entry is not in use */
    uint64_t extent;                     /* from the first stack pointer to where unwinding stops */
    uint32_t rules_epoch;
    uint16_t length;
    bool joins_calls;
    bool is_plain; /* no step is by the frame pointer, and no address is the runtime's */
    /* Each is a return address, and in the high bits its offset in words from the first stack
     * pointer. The top bit is STEP_BY_FRAME_POINTER. */
    uint64_t steps[MAX_CACHED_STEPS];
};

struct unwind_cache {
    struct cached_stack stacks[1 << UNWIND_CACHE_BITS];
};

#endif

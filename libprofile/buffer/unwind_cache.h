/* A thread's memory of the stacks that it has unwound.
 *
 * Unwinding is a chain of look-ups, each of which waits for the one before. But where every frame
 * has a fixed size, the same return addresses in the same places are the same stack. So a trail
 * notes them, and the next time they are only compared. */
#ifndef LIBPROFILE_BUFFER_UNWIND_CACHE_H
#define LIBPROFILE_BUFFER_UNWIND_CACHE_H

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>

enum { UNWIND_CACHE_BITS = 6, MAX_CACHED_STEPS = 29 };

struct cached_stack {
    alignas(64) uint64_t return_address; /* the first; 0 if the trail is not in use */
    uint64_t extent;                     /* from the first stack pointer to where unwinding stops */
    uint32_t rules_epoch;
    uint16_t length;
    bool joins_calls;
    /* A return address, and above it how many words it lies over the first stack pointer. */
    uint64_t steps[MAX_CACHED_STEPS];
};

struct unwind_cache {
    volatile bool is_in_use; /* so a signal handler does without */
    struct cached_stack stacks[1 << UNWIND_CACHE_BITS];
};

#endif

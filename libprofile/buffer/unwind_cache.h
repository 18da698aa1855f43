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

enum { TRAIL_BITS = 6, TRAIL_STEPS = 29 };

struct trail {
    alignas(64) uint64_t return_address; /* the first; 0 if the trail is not in use */
    uint64_t reach;                      /* from the first stack pointer to where unwinding stops */
    uint32_t rules_epoch;
    uint16_t length;
    bool joins_calls;
    /* A return address, and above it how many words it lies over the first stack pointer. */
    uint64_t steps[TRAIL_STEPS];
};

struct trails {
    volatile bool are_in_use; /* so a signal handler does without */
    struct trail all[1 << TRAIL_BITS];
};

#endif

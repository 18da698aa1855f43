/* What a thread notes when an exception starts whose landing no hook will see. With it,
 * instrument/calls/entry_checks.c later tells the open calls from the unwound ones. */
#ifndef LIBPROFILE_BUFFER_UNWOUND_CALLS_H
#define LIBPROFILE_BUFFER_UNWOUND_CALLS_H

#include <stdint.h>

#include "protocol/layout.h"

struct unwound_calls {
    /* The calls below this depth were open when the exception started; 0 if none is in doubt. */
    uint32_t depth;
    uint64_t outermost_frame;       /* the stack pointer at which the walk of the stack ended */
    uint32_t frames[SHADOW_FRAMES]; /* for each call, a hash of the native frame that it was in */
};

#endif

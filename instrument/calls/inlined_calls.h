/* Calls that were inlined into one function share its frame, so no stack pointer says which of them
 * an exception has left. But how many are alive at a place in the code is a constant: the manager
 * reads it from the debug information, or else it is learned. Any thread may ask. */
#ifndef INSTRUMENT_CALLS_INLINED_CALLS_H
#define INSTRUMENT_CALLS_INLINED_CALLS_H

#include <stdbool.h>

#include "protocol/layout.h"

/* How many of the `count` calls that share a frame are alive at `site`, a return address in it.
 * `is_entry` means that the site reports the entry of one more inlined call. */
uint32_t inlined_calls_alive(uint64_t site, bool is_entry, const struct shadow_frame *calls,
                             uint32_t count);

#endif

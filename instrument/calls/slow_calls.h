/* The paths of call_events.h that work in any state: when the thread has no writer yet, when its
 * configuration has changed, or when its sub-buffer is full. */
#ifndef INSTRUMENT_CALLS_SLOW_CALLS_H
#define INSTRUMENT_CALLS_SLOW_CALLS_H

#include <stdint.h>

#include "libprofile/sys/compiler.h"

/* An entry from a compiler's hook, and one from a stub. */
INTERNAL void enter_slow(uint64_t function, uint64_t stack_pointer);
INTERNAL void enter_slow_from_stub(uint64_t function, uint64_t stack_pointer);

/* Ends the innermost open call of the function. */
INTERNAL void exit_slow(uint64_t function);

/* Ends the open call of the function that has this stack pointer, if there is one. */
INTERNAL void exit_by_stack_pointer(uint64_t function, uint64_t stack_pointer);

#endif

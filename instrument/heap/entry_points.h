/* The hooks of the allocators' functions that our exported hooks do not reach: their own entry
 * points such as mallocx, the malloc of a library that looks elsewhere first, and one in the
 * executable. */
#ifndef INSTRUMENT_HEAP_ENTRY_POINTS_H
#define INSTRUMENT_HEAP_ENTRY_POINTS_H

#include "instrument/imports/thunks.h"
#include "libprofile/unwind/stack_walk.h"
#include "protocol/heap/allocator_functions.h"

enum { ALLOCATOR_ARGUMENTS = 5 };

struct allocator_call {
    const struct allocator_function *function;
    thunk_function *real;
    uintptr_t arguments[ALLOCATOR_ARGUMENTS];
    struct caller caller;
};

/* Makes the call, records what it did, and returns its result. */
uintptr_t allocator_call_make(const struct allocator_call *call);

#endif

/* What the C allocator's hooks share with those of C++. Call both with the guard held. */
#ifndef INSTRUMENT_HEAP_HEAP_H
#define INSTRUMENT_HEAP_HEAP_H

#include "libprofile/unwind/backtrace.h"

/* The block that this thread last passed to heap_record_allocation. */
extern INTERNAL _Thread_local const void *heap_latest_block;

/* Call this after the real allocator, so that the event follows any free of the same address. A
 * NULL block records nothing. */
void heap_record_allocation(const void *block, size_t size, const struct caller *caller);

/* Call this before the real free, after which another thread may get the address. */
void heap_record_free(const void *block);

#endif

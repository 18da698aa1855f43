/* What the C allocator's hooks share with those of C++. Call both with the guard held. */
#ifndef INSTRUMENT_HEAP_HEAP_H
#define INSTRUMENT_HEAP_HEAP_H

#include "libprofile/unwind/backtrace.h"

/* The one that this thread last gave to heap_record_allocation. */
extern INTERNAL _Thread_local const void *heap_latest_block;

/* After the real call, so that it follows the free that made the room. NULL is fine. */
void heap_record_allocation(const void *block, size_t size, const struct caller *caller);

/* Before the real call, which lets another thread have the address. */
void heap_record_free(const void *block);

#endif

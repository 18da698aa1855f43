/* What the C allocator's hooks share with those of C++ and of other allocators. Record only with
 * the guard held. */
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

/* Records that a realloc is about to free the block, and returns whether it did. If the real call
 * then fails, heap_record_failed_move takes that back. */
bool heap_record_move(const void *old);
void heap_record_failed_move(const void *old);

/* An overflow gives SIZE_MAX, which a real function refuses as it would the original arguments. */
static inline size_t array_bytes(size_t count, size_t size)
{
    size_t bytes;

    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

#endif

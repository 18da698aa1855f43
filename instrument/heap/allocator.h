/* Where the program's allocator is, relative to our hooks. Also a small private heap, which serves
 * what libc allocates for the runtime's start-up. */
#ifndef INSTRUMENT_HEAP_ALLOCATOR_H
#define INSTRUMENT_HEAP_ALLOCATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "libprofile/sys/compiler.h"

/* Where the program's calls to malloc go first. */
enum allocator_place { ALLOCATOR_BEHIND_US, ALLOCATOR_PRELOADED_BEFORE_US, ALLOCATOR_IN_PROGRAM };

/* Finds out where malloc is. If its calls bypass our hooks, this adds a diagnostic and sets
 * allocator_is_displaced, which stops the heap hooks from recording. Call it once, at start-up. */
enum allocator_place allocator_check_place(void);

extern INTERNAL bool allocator_is_displaced;

/* The allocator in the executable is patched, which puts it behind our hooks (see detours.h). */
extern INTERNAL bool allocator_has_detours;

/* Whether the address is in the same library as the real malloc. */
bool allocator_defines(const void *address);

/* While this is set, what libc allocates on this thread is for the runtime, and comes from
 * own_heap_allocate. */
extern INTERNAL _Thread_local volatile bool own_heap_is_in_use;

/* Returns a zeroed block, which is never reused, or NULL once the private heap has run out. */
void *own_heap_allocate(size_t size);

/* libunwind takes 116 KiB on aarch64. */
enum { OWN_HEAP_BYTES = 256 << 10 };
extern INTERNAL char own_heap[OWN_HEAP_BYTES];

static ALWAYS_INLINE bool own_heap_holds(const void *block)
{
    return (uintptr_t)block - (uintptr_t)own_heap < OWN_HEAP_BYTES;
}

/* Fills a new block of `size` from an old one of the private heap, as realloc does, and returns the
 * new one. Either may be NULL. */
void *own_heap_copy(void *block, size_t size, const void *old);

#endif

/* The allocator that the heap hooks stand in front of, and the small one that serves the runtime's
 * own start-up in its place. */
#ifndef INSTRUMENT_HEAP_ALLOCATOR_H
#define INSTRUMENT_HEAP_ALLOCATOR_H

#include <stdbool.h>
#include <stddef.h>

#include "libprofile/sys/compiler.h"

/* Where the program's calls to malloc go first. */
enum allocator_place { ALLOCATOR_BEHIND_US, ALLOCATOR_PRELOADED_BEFORE_US, ALLOCATOR_IN_PROGRAM };

/* If the heap cannot be followed, this also has the trace say so, and stops the hooks trying. */
enum allocator_place allocator_check_place(void);

extern INTERNAL bool allocator_is_displaced;

/* Whether the function is of the same library as the malloc behind us. */
bool allocator_defines(const void *function);

/* While this is set, what libc allocates on this thread is for the runtime, and comes from
 * own_heap_allocate. */
extern INTERNAL _Thread_local volatile bool own_heap_is_in_use;

/* Zeroed, and never reused; NULL once it has run out. */
void *own_heap_allocate(size_t size);

bool own_heap_holds(const void *block);
size_t own_heap_size(const void *block);

#endif

/* Which objects have threads waiting on them, so that an unlock can tell in a few instructions that
 * it has nothing to record.
 *
 * It is a fixed hash table, whose entries hold an object and a count. If threads wait on several
 * objects with the same entry, it matches every object until the last of them has left. So it can
 * give a false positive, but never a false negative. Any thread may use it. */
#ifndef INSTRUMENT_WAITS_WAITERS_H
#define INSTRUMENT_WAITS_WAITERS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/hash.h"
#include "libprofile/sys/compiler.h"

enum { WAITER_ENTRY_BITS = 13, WAITER_COUNT_BITS = 16 };

/* object:48, count:16. The object is 0 if there are several. */
extern INTERNAL _Atomic uint64_t waiter_entries[1 << WAITER_ENTRY_BITS];

void waiters_add(const volatile void *object);
void waiters_remove(const volatile void *object);

static ALWAYS_INLINE _Atomic uint64_t *waiter_entry(const volatile void *object)
{
    return &waiter_entries[hash_index_32((uint32_t)(uintptr_t)object, WAITER_ENTRY_BITS)];
}

/* Quicker than has_waiters, but with more false positives. */
static ALWAYS_INLINE bool may_have_waiters(const volatile void *object)
{
    return atomic_load_explicit(waiter_entry(object), memory_order_relaxed);
}

static ALWAYS_INLINE bool has_waiters(const volatile void *object)
{
    const uint64_t entry = atomic_load_explicit(waiter_entry(object), memory_order_relaxed);

    return UNLIKELY(entry) &&
           (entry >> WAITER_COUNT_BITS == 0 ||
            (entry ^ (uintptr_t)object << WAITER_COUNT_BITS) >> WAITER_COUNT_BITS == 0);
}

#endif

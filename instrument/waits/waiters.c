#include "instrument/waits/waiters.h"

#include <stdalign.h>
#include <sys/mman.h>

#include "protocol/kernel.h"

enum { COUNT_MASK = (1 << WAITER_COUNT_BITS) - 1, SMALLEST_PAGE = 4096 };

alignas(SMALLEST_PAGE) _Atomic uint64_t waiter_entries[1 << WAITER_ENTRY_BITS];

/* A forked child has none of its parent's waiters. If this fails, it only records needless
 * releases. */
static void wipe_on_fork(void)
{
    static atomic_bool has_asked;

    if (!atomic_load(&has_asked) && !atomic_exchange(&has_asked, true))
        KERNEL(madvise, waiter_entries, sizeof waiter_entries, MADV_WIPEONFORK);
}

void waiters_add(const volatile void *object)
{
    const uint64_t key = (uintptr_t)object << WAITER_COUNT_BITS;
    _Atomic uint64_t *entry = waiter_entry(object);
    uint64_t seen = atomic_load(entry), count;

    wipe_on_fork();
    do
        count = seen & COUNT_MASK;
    while (!atomic_compare_exchange_weak(
        entry, &seen, (count == 0 || seen - count == key ? key : 0) + count + 1));
}

void waiters_remove(const volatile void *object)
{
    _Atomic uint64_t *entry = waiter_entry(object);
    uint64_t seen = atomic_load(entry);

    while (!atomic_compare_exchange_weak(entry, &seen, (seen & COUNT_MASK) > 1 ? seen - 1 : 0))
        continue;
}

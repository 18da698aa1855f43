#include "libprofile/unwind/stack_pages.h"

#include "base/hash.h"
#include "libprofile/sys/memory.h"

enum { DEAD_END_BITS = 12 };

_Atomic uint64_t readable_stack_pages[STACK_PAGE_ENTRIES];

static _Atomic uint64_t dead_ends[1 << DEAD_END_BITS];

static uint64_t frame_key(uint64_t return_address, uint64_t stack_pointer)
{
    return hash_mix(return_address) ^ stack_pointer;
}

void stack_ends_at(uint64_t return_address, uint64_t stack_pointer)
{
    const uint64_t key = frame_key(return_address, stack_pointer);

    atomic_store_explicit(&dead_ends[hash_index(key, DEAD_END_BITS)], key, memory_order_relaxed);
}

static bool is_dead_end(uint64_t key)
{
    return atomic_load_explicit(&dead_ends[hash_index(key, DEAD_END_BITS)], memory_order_relaxed) ==
           key;
}

bool stack_word_is_readable(uint64_t address, uint64_t return_address, uint64_t stack_pointer,
                            bool is_proven)
{
    const uint64_t page = address & -(uint64_t)STACK_PAGE_BYTES;

    if (address % sizeof(uint64_t) != 0)
        return false;
    if (is_proven && stack_page_is_known(page))
        return true;
    if (is_dead_end(frame_key(return_address, stack_pointer)))
        return false;
    const bool is_readable = memory_is_readable(address);
    atomic_store_explicit(stack_page_entry(page), is_readable ? page : 0, memory_order_relaxed);
    if (!is_readable)
        stack_ends_at(return_address, stack_pointer);
    return is_readable;
}

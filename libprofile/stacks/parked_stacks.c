#include "libprofile/stacks/parked_stacks.h"

#include <sys/mman.h>

#include "base/hash.h"
#include "libprofile/sys/memory.h"

enum { BUCKET_BITS = 15, BUCKET_ENTRIES = 16, ENTRIES = BUCKET_ENTRIES << BUCKET_BITS };
enum { MIN_CAPACITY = 16, CHUNK_BYTES = 4096 };

/* Any other key is a stack's. */
enum { KEY_FREE, KEY_BUSY };

struct parked_table {
    _Atomic uint64_t keys[ENTRIES];
    struct parked_stack stacks[ENTRIES];
};

static struct parked_table *_Atomic table;

static bool make_table(void)
{
    struct parked_table *none = NULL, *made = private_memory(sizeof *made);

    if (!made)
        return false;
    /* It is touched sparsely, so huge pages would make all of it resident. */
    KERNEL(madvise, made, sizeof *made, MADV_NOHUGEPAGE);
    /* Publishes the table to the load in claim. */
    if (!atomic_compare_exchange_strong(&table, &none, made))
        KERNEL(munmap, made, sizeof *made);
    return true;
}

static size_t bucket_of(uint64_t key)
{
    return (size_t)hash_index(key, BUCKET_BITS) * BUCKET_ENTRIES;
}

/* Takes an entry of the bucket whose key lies from `min_key` to `max_key`. The exchange acquires it
 * from the store in parked_stack_publish. */
static struct parked_stack *claim(size_t bucket, uint64_t min_key, uint64_t max_key)
{
    struct parked_table *entries = table;

    for (size_t i = bucket; entries && i < bucket + BUCKET_ENTRIES; i++) {
        uint64_t key = atomic_load_explicit(&entries->keys[i], memory_order_relaxed);
        if (key >= min_key && key <= max_key &&
            atomic_compare_exchange_strong(&entries->keys[i], &key, KEY_BUSY))
            return &entries->stacks[i];
    }
    return NULL;
}

/* Blocks are never freed. An entry keeps its block for the next stack, and a block that is outgrown
 * is replaced by one at least twice as large. */
static void *allocate(size_t size)
{
    static _Atomic uint64_t next;

    if (size >= CHUNK_BYTES)
        return private_memory(size);
    for (uint64_t at = next; at % CHUNK_BYTES != 0 && at % CHUNK_BYTES + size <= CHUNK_BYTES;)
        if (atomic_compare_exchange_weak(&next, &at, at + size))
            return (void *)at;
    char *chunk = private_memory(CHUNK_BYTES);
    if (chunk)
        next = (uint64_t)chunk + size;
    return chunk;
}

static bool ensure_capacity(struct parked_stack *stack, uint32_t frames)
{
    uint32_t capacity = MIN_CAPACITY;

    if (frames <= stack->capacity)
        return true;
    while (capacity < frames)
        capacity *= 2;
    struct shadow_frame *block = allocate(capacity * sizeof *block);
    if (block) {
        stack->frames = block;
        stack->capacity = capacity;
    }
    return block != NULL;
}

struct parked_stack *parked_stack_reserve(uint64_t key, uint32_t frames)
{
    const size_t bucket = bucket_of(key);
    struct parked_stack *stack;

    if (!table && !make_table())
        return NULL;
    if (!(stack = claim(bucket, key, key)) && !(stack = claim(bucket, KEY_FREE, KEY_FREE)) &&
        !(stack = claim(bucket, KEY_BUSY + 1, UINT64_MAX)))
        return NULL;
    if (ensure_capacity(stack, frames))
        return stack;
    parked_stack_release(stack);
    return NULL;
}

void parked_stack_publish(struct parked_stack *stack, uint64_t key)
{
    struct parked_table *entries = table;

    /* Releases the entry to the exchange in claim. */
    atomic_store_explicit(&entries->keys[stack - entries->stacks], key, memory_order_release);
}

struct parked_stack *parked_stack_take(uint64_t key)
{
    return claim(bucket_of(key), key, key);
}

void parked_stack_release(struct parked_stack *stack)
{
    stack->token = 0;
    parked_stack_publish(stack, KEY_FREE);
}

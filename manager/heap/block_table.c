/* Open addressing with linear probing.
 *
 * To find a small block from an address inside it, we try each possible start before that address.
 * A large block has a second entry, a locator. For a block of at least 2^n bytes but less than
 * twice that, its key is n and the start divided by 2^n, which no other block can share. */
#include "manager/heap/block_table.h"

#include <glib.h>

#include "base/hash.h"

enum { PAGE_BLOCKS = 256, LARGE_BITS = 12, ADDRESS_BITS = 48, LEAST_ALIGNMENT = 8 };
enum { SPARSE_CAPACITY = 1 << 15 };

struct block_page {
    gatomicrefcount references;
    struct block blocks[PAGE_BLOCKS];
};

static void page_unref(struct block_page *page)
{
    if (g_atomic_ref_count_dec(&page->references))
        g_free(page);
}

static inline const struct block *slot_at(const struct block_table *table, size_t index)
{
    return &table->pages[index / PAGE_BLOCKS]->blocks[index % PAGE_BLOCKS];
}

static G_GNUC_NO_INLINE void unshare_page(struct block_page **page)
{
    struct block_page *own = g_new(struct block_page, 1);

    g_atomic_ref_count_init(&own->references);
    memcpy(own->blocks, (*page)->blocks, sizeof own->blocks);
    page_unref(*page);
    *page = own;
}

static inline struct block *slot_to_change(struct block_table *table, size_t index)
{
    struct block_page **page = &table->pages[index / PAGE_BLOCKS];

    if (G_UNLIKELY(g_atomic_int_get(&(*page)->references) > 1))
        unshare_page(page);
    return &(*page)->blocks[index % PAGE_BLOCKS];
}

static inline size_t home_of(const struct block_table *table, uint64_t key)
{
    return (size_t)((unsigned __int128)hash_mix(key) * table->capacity >> 64);
}

/* The key's slot, or the empty one where it would go. */
static inline size_t index_of(const struct block_table *table, uint64_t key)
{
    size_t index = home_of(table, key);

    for (uint64_t held; (held = slot_at(table, index)->address) && held != key;)
        index = (index + 1) & (table->capacity - 1);
    return index;
}

void block_table_copy(struct block_table *copy, const struct block_table *original)
{
    const size_t pages = original->capacity / PAGE_BLOCKS;

    *copy = *original;
    copy->pages = g_memdup2(original->pages, pages * sizeof(struct block_page *));
    for (size_t i = 0; i < pages; i++)
        g_atomic_ref_count_inc(&copy->pages[i]->references);
}

void block_table_clear(struct block_table *table)
{
    for (size_t i = 0; i < table->capacity / PAGE_BLOCKS; i++)
        page_unref(table->pages[i]);
    g_free(table->pages);
    *table = (struct block_table){0};
}

static G_GNUC_NO_INLINE void grow(struct block_table *table)
{
    const size_t pages = MAX(2 * table->capacity / PAGE_BLOCKS, 1);
    struct block_table old = *table;

    table->pages = g_new(struct block_page *, pages);
    table->capacity = pages * PAGE_BLOCKS;
    for (size_t i = 0; i < pages; i++) {
        table->pages[i] = g_new0(struct block_page, 1);
        g_atomic_ref_count_init(&table->pages[i]->references);
    }
    for (size_t i = 0; i < old.capacity; i++)
        if (slot_at(&old, i)->address)
            *slot_to_change(table, index_of(table, slot_at(&old, i)->address)) = *slot_at(&old, i);
    block_table_clear(&old);
}

/* Collisions cost mispredicted branches, so a small table is kept sparse. */
static inline bool is_full(const struct block_table *table)
{
    return table->count * (table->capacity < SPARSE_CAPACITY ? 6 : 2) >= table->capacity;
}

static inline struct block exchange(struct block_table *table, struct block entry)
{
    if (G_UNLIKELY(is_full(table)))
        grow(table);
    struct block *slot = slot_to_change(table, index_of(table, entry.address));
    const struct block former = *slot;

    *slot = entry;
    table->count += !former.address;
    return former;
}

/* Moves later entries back over the hole, so that there are no tombstones. */
static inline struct block remove_key(struct block_table *table, uint64_t key)
{
    const size_t mask = table->capacity - 1;
    size_t hole = index_of(table, key);
    const struct block removed = *slot_at(table, hole);

    if (!removed.address)
        return removed;
    for (size_t next = (hole + 1) & mask; slot_at(table, next)->address; next = (next + 1) & mask) {
        const struct block entry = *slot_at(table, next);
        if (((next - home_of(table, entry.address)) & mask) >= ((next - hole) & mask)) {
            *slot_to_change(table, hole) = entry;
            hole = next;
        }
    }
    slot_to_change(table, hole)->address = 0;
    table->count--;
    return removed;
}

static uint64_t locator_key(unsigned size_bits, uint64_t cell)
{
    return (uint64_t)size_bits << ADDRESS_BITS | cell;
}

static uint64_t locator_of(const struct block *block)
{
    const unsigned size_bits = g_bit_storage(block->size) - 1;

    return locator_key(size_bits, block->address >> size_bits);
}

static inline bool is_large(const struct block *block)
{
    return block->address && block->size >> LARGE_BITS;
}

bool block_table_put(struct block_table *table, struct block block, struct block *displaced)
{
    *displaced = exchange(table, block);
    if (G_UNLIKELY(is_large(displaced)))
        remove_key(table, locator_of(displaced));
    if (G_UNLIKELY(is_large(&block)))
        exchange(table, (struct block){locator_of(&block), .size = block.address});
    return displaced->address;
}

bool block_table_take(struct block_table *table, uint64_t address, struct block *block)
{
    if (table->count == 0)
        return false;
    *block = remove_key(table, address);
    if (G_UNLIKELY(is_large(block)))
        remove_key(table, locator_of(block));
    return block->address;
}

static bool starts_around(const struct block_table *table, uint64_t start, uint64_t address,
                          struct block *block)
{
    *block = *slot_at(table, index_of(table, start));
    return block->address && block->site && address - start < block->size;
}

bool block_table_find_around(const struct block_table *table, uint64_t address, struct block *block)
{
    if (table->count == 0)
        return false;
    for (uint64_t back = address % LEAST_ALIGNMENT; back >> LARGE_BITS == 0;
         back += LEAST_ALIGNMENT)
        if (starts_around(table, address - back, address, block))
            return true;
    for (unsigned bits = LARGE_BITS; bits < ADDRESS_BITS; bits++) {
        for (uint64_t back = 0; back <= MIN(2, address >> bits); back++) {
            const struct block *locator =
                slot_at(table, index_of(table, locator_key(bits, (address >> bits) - back)));
            if (locator->address && starts_around(table, locator->size, address, block))
                return true;
        }
    }
    return false;
}

void block_table_visit(const struct block_table *table,
                       void (*visit)(void *context, const struct block *block), void *context)
{
    for (size_t i = 0; i < table->capacity; i++)
        if (slot_at(table, i)->address && slot_at(table, i)->site)
            visit(context, slot_at(table, i));
}

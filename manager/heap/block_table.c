/* A block's entry is its address, and a word with its site and its size. A size that does not fit
 * there has an entry of its own.
 *
 * To find a small block from an address inside it, we try each possible start before that address.
 * A large block also has a locator, of one word. For a block of at least 2^n bytes but less than
 * twice that, it holds n and the address. Its key leaves out the address's low n bits, and no other
 * block can share that. Most programs never need locators, so they are kept only from the first
 * search that does. */
#include "manager/heap/block_table.h"

enum { LARGE_BITS = 12, ADDRESS_BITS = 48, LEAST_ALIGNMENT = 8 };
enum { SIZE_BITS = 20, SIZE_IS_APART = (1 << SIZE_BITS) - 1, SITE_ALIGNMENT_BITS = 4 };

#define ADDRESS_MASK ((UINT64_C(1) << ADDRESS_BITS) - 1)
#define SIZE_ENTRY (UINT64_C(1) << 63)

/* Growth spends the first figure for each block. Locators that come later may take it up to the
 * second. The rest of the 48 bytes is for the pages' headers and their directory. */
enum { BYTES_AFTER_GROWTH = 43, MOST_BYTES = 45, ENTRY_BYTES = 16, LOCATOR_BYTES = 8 };

/* Collisions cost mispredicted branches, so a small table is kept sparse. */
enum { FIRST_CAPACITY = 255, SPARSE_ENTRIES = 12 << 10, SPARSE_LOCATORS = 4 << 10, SPARSENESS = 4 };

static inline uint64_t entry_key(uint64_t word)
{
    return word;
}

static inline uint64_t locator_key(uint64_t locator)
{
    return locator & UINT64_MAX << (locator >> ADDRESS_BITS);
}

static const struct table_layout ENTRIES = {2, entry_key}, LOCATORS = {1, locator_key};

static uint64_t locator_of(uint64_t address, uint64_t size)
{
    return (uint64_t)(g_bit_storage(size) - 1) << ADDRESS_BITS | address;
}

static bool has_locators(const struct block_table *table)
{
    return table->locators.capacity > 0;
}

void block_table_copy(struct block_table *copy, const struct block_table *original)
{
    *copy = *original;
    paged_table_copy(&copy->entries, &original->entries);
    paged_table_copy(&copy->locators, &original->locators);
}

void block_table_clear(struct block_table *table)
{
    paged_table_clear(&table->entries);
    paged_table_clear(&table->locators);
    *table = (struct block_table){0};
}

size_t block_table_bytes(const struct block_table *table)
{
    return paged_table_bytes(&table->entries) + paged_table_bytes(&table->locators);
}

/* The capacity at which that many entries, and the locators, take `bytes` for each entry. */
static size_t capacity_within(const struct block_table *table, size_t count, unsigned bytes)
{
    const size_t total = count * bytes, locators = table->locators.capacity * LOCATOR_BYTES;

    return MAX((total - MIN(total, locators)) / ENTRY_BYTES, MAX(count * 7 / 4, SPARSE_ENTRIES));
}

/* Returns the capacity of a table that is still kept sparse, or 0 if it has outgrown that. */
static size_t sparse_capacity(size_t count, size_t largest)
{
    const size_t capacity = CLAMP(count * SPARSENESS * 2, FIRST_CAPACITY, largest);

    return count * SPARSENESS < capacity ? capacity : 0;
}

static G_GNUC_NO_INLINE void resize_entries(struct block_table *table, size_t count)
{
    const size_t sparse = sparse_capacity(count, SPARSE_ENTRIES);
    const size_t capacity = sparse ? sparse : capacity_within(table, count, BYTES_AFTER_GROWTH);

    table->sized_for = count;
    table->entry_limit = sparse && sparse < SPARSE_ENTRIES ? capacity / SPARSENESS
                                                           : MAX(capacity * 9 / 16, count * 5 / 4);
    table_resize(&table->entries, ENTRIES, capacity);
}

void block_table_reserve(struct block_table *table, size_t count)
{
    resize_entries(table, count);
}

static G_GNUC_NO_INLINE void resize_locators(struct block_table *table, size_t count)
{
    const size_t most = MAX(table->sized_for, table->entries.count);
    const size_t sparse = sparse_capacity(count, SPARSE_LOCATORS);
    /* While they are few among the blocks, they can afford more room. */
    const size_t capacity = sparse ? sparse : CLAMP(most * 3 / 2, count * 5 / 3, count * 3);

    table->locator_limit = sparse ? capacity / SPARSENESS : MAX(capacity / 2, count * 5 / 4);
    table_resize(&table->locators, LOCATORS, capacity);
    if (table->entries.capacity > capacity_within(table, most, MOST_BYTES))
        resize_entries(table, most);
}

TABLE_INLINE bool add_entry(struct block_table *table, uint64_t key, uint64_t value)
{
    if (G_UNLIKELY(table->entries.count >= table->entry_limit))
        resize_entries(table, table->entries.count);
    uint64_t *entry = table_find(&table->entries, ENTRIES, key, true).entry;

    if (G_UNLIKELY(entry[0]))
        return false;
    entry[0] = key;
    entry[1] = value;
    table->entries.count++;
    return true;
}

TABLE_INLINE bool take_entry(struct block_table *table, uint64_t key, uint64_t *value)
{
    const struct table_cursor at = table_find(&table->entries, ENTRIES, key, true);

    if (G_UNLIKELY(!at.entry[0]))
        return false;
    *value = at.entry[1];
    table_remove(&table->entries, ENTRIES, at);
    return true;
}

static inline uint64_t pack(const struct site *site, uint64_t size)
{
    return (uintptr_t)site << (SIZE_BITS - SITE_ALIGNMENT_BITS) | size;
}

static inline struct block unpack(uint64_t address, uint64_t value)
{
    return (struct block){address, value & SIZE_IS_APART,
                          (struct site *)(uintptr_t)(value >> SIZE_BITS << SITE_ALIGNMENT_BITS)};
}

static void add_locator(struct block_table *table, uint64_t address, uint64_t size)
{
    const uint64_t locator = locator_of(address, size);

    if (table->locators.count >= table->locator_limit)
        resize_locators(table, table->locators.count);
    uint64_t *entry = table_find(&table->locators, LOCATORS, locator_key(locator), true).entry;
    table->locators.count += !*entry;
    *entry = locator;
}

static G_GNUC_NO_INLINE bool add_large(struct block_table *table, uint64_t address, uint64_t size,
                                       struct site *site)
{
    if (!add_entry(table, address, pack(site, MIN(size, SIZE_IS_APART))))
        return false;
    if (size >= SIZE_IS_APART)
        add_entry(table, address | SIZE_ENTRY, size);
    if (has_locators(table))
        add_locator(table, address, size);
    return true;
}

bool block_table_add(struct block_table *table, uint64_t address, uint64_t size, struct site *site)
{
    if (G_UNLIKELY(size >> LARGE_BITS))
        return add_large(table, address, size, site);
    return add_entry(table, address, pack(site, size));
}

/* If a free was missed, blocks may overlap, and the locator may be the later one's or gone. */
static G_GNUC_NO_INLINE bool take_rest_of_large(struct block_table *table, struct block *block)
{
    if (block->size == SIZE_IS_APART)
        take_entry(table, block->address | SIZE_ENTRY, &block->size);
    if (!has_locators(table))
        return true;
    const uint64_t locator = locator_of(block->address, block->size);
    const struct table_cursor at =
        table_find(&table->locators, LOCATORS, locator_key(locator), true);

    if (*at.entry == locator)
        table_remove(&table->locators, LOCATORS, at);
    return true;
}

bool block_table_take(struct block_table *table, uint64_t address, struct block *block)
{
    uint64_t value;

    if (table->entries.count == 0 || !take_entry(table, address, &value))
        return false;
    *block = unpack(address, value);
    return G_LIKELY(block->size >> LARGE_BITS == 0) || take_rest_of_large(table, block);
}

static struct block block_of(struct block_table *table, const uint64_t *entry)
{
    struct block block = unpack(entry[0], entry[1]);

    if (block.size == SIZE_IS_APART)
        block.size = table_find(&table->entries, ENTRIES, entry[0] | SIZE_ENTRY, false).entry[1];
    return block;
}

static bool starts_around(struct block_table *table, uint64_t start, uint64_t address,
                          struct block *block)
{
    const uint64_t *entry = table_find(&table->entries, ENTRIES, start, false).entry;

    if (!entry[0])
        return false;
    *block = block_of(table, entry);
    return address - start < block->size;
}

static void count_if_large(void *count, const struct block *block)
{
    *(size_t *)count += block->size >> LARGE_BITS != 0;
}

static void locate_if_large(void *table, const struct block *block)
{
    if (block->size >> LARGE_BITS)
        add_locator(table, block->address, block->size);
}

/* Room is made first, so that nothing is resized during the visit. */
static void start_locators(struct block_table *table)
{
    size_t count = 0;

    block_table_visit(table, count_if_large, &count);
    resize_locators(table, count);
    block_table_visit(table, locate_if_large, table);
}

bool block_table_find_around(struct block_table *table, uint64_t address, struct block *block)
{
    if (table->entries.count == 0 || address > ADDRESS_MASK)
        return false;
    for (uint64_t back = address % LEAST_ALIGNMENT; back >> LARGE_BITS == 0;
         back += LEAST_ALIGNMENT)
        if (starts_around(table, address - back, address, block))
            return true;
    if (!has_locators(table))
        start_locators(table);
    for (unsigned bits = LARGE_BITS; table->locators.count > 0 && bits < ADDRESS_BITS; bits++) {
        for (uint64_t back = 0; back <= MIN(2, address >> bits); back++) {
            const uint64_t key =
                locator_key(locator_of(address - (back << bits), UINT64_C(1) << bits));
            const uint64_t locator = *table_find(&table->locators, LOCATORS, key, false).entry;
            if (locator && starts_around(table, locator & ADDRESS_MASK, address, block))
                return true;
        }
    }
    return false;
}

void block_table_visit(struct block_table *table,
                       void (*visit)(void *context, const struct block *block), void *context)
{
    for (size_t i = 0; i < table->entries.page_count; i++) {
        const uint64_t *entry = table->entries.pages[i]->words;
        for (const uint64_t *end = entry + TABLE_PAGE_WORDS; entry < end; entry += ENTRIES.words) {
            if (entry[0] && !(entry[0] & SIZE_ENTRY)) {
                const struct block block = block_of(table, entry);
                visit(context, &block);
            }
        }
    }
}

/* The live blocks of one process, by address. A copy shares its pages with the original until
 * either changes them, as a forked child's memory does.
 *
 * Past its first 300 KiB, the table takes under 48 bytes for each of the most blocks that it has
 * held, also while it grows. A block of 1 MiB or more counts as two. */
#ifndef MANAGER_HEAP_BLOCK_TABLE_H
#define MANAGER_HEAP_BLOCK_TABLE_H

#include "manager/heap/paged_table.h"

struct block {
    uint64_t address;  /* above 0, and of at most 48 bits */
    uint64_t size;     /* of at most 48 bits */
    struct site *site; /* the same, and aligned to 16 bytes */
};

/* Start it zeroed. */
struct block_table {
    struct paged_table entries, locators;
    size_t entry_limit, locator_limit; /* the counts at which they grow */
    size_t sized_for;                  /* the count of entries at their last growth */
};

void block_table_copy(struct block_table *copy, const struct block_table *original);
void block_table_clear(struct block_table *table);

/* Makes room for `count` blocks in an empty table. Call it before adding blocks in the order in
 * which another table was visited, since they would crowd one end of a smaller table. */
void block_table_reserve(struct block_table *table, size_t count);

/* The number of blocks, with each of 1 MiB or more counted twice. */
static inline size_t block_table_count(const struct block_table *table)
{
    return table->entries.count;
}

/* The table's memory, with only its share of the pages that it has in common with others. */
size_t block_table_bytes(const struct block_table *table);

/* Adds a block and returns true, unless the table has one at that address. */
bool block_table_add(struct block_table *table, uint64_t address, uint64_t size, struct site *site);

/* The first removes the block that starts at `address`. The second finds the block that holds it.
 * Both return false if there is none. */
bool block_table_take(struct block_table *table, uint64_t address, struct block *block);
bool block_table_find_around(struct block_table *table, uint64_t address, struct block *block);

/* `visit` must not change the table. */
void block_table_visit(struct block_table *table,
                       void (*visit)(void *context, const struct block *block), void *context);

#endif

/* The live blocks of one process, by address. A copy shares its pages with the original until
 * either changes them, as a forked child's memory does. */
#ifndef MANAGER_HEAP_BLOCK_TABLE_H
#define MANAGER_HEAP_BLOCK_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct block {
    uint64_t address; /* above 0, and of at most 48 bits */
    uint64_t size;
    struct site *site;
};

/* Start it zeroed. */
struct block_table {
    struct block_page **pages;
    size_t capacity, count;
};

void block_table_copy(struct block_table *copy, const struct block_table *original);
void block_table_clear(struct block_table *table);

/* Returns true if the block displaced one with the same address, which is then in `*displaced`. */
bool block_table_put(struct block_table *table, struct block block, struct block *displaced);

/* The first removes the block that starts at `address`. The second finds the block that holds it.
 * Both return false if there is none. */
bool block_table_take(struct block_table *table, uint64_t address, struct block *block);
bool block_table_find_around(const struct block_table *table, uint64_t address,
                             struct block *block);

void block_table_visit(const struct block_table *table,
                       void (*visit)(void *context, const struct block *block), void *context);

#endif

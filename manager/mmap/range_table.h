/* Ranges of addresses that do not overlap, each with an owner and flags. Neighbours that agree in
 * both are joined, as the kernel joins mappings. */
#ifndef MANAGER_MMAP_RANGE_TABLE_H
#define MANAGER_MMAP_RANGE_TABLE_H

#include <glib.h>
#include <stdint.h>

struct mapped_range {
    uint64_t start, end;
    void *owner;
    uint32_t flags;
};

struct range_table;

struct range_table *range_table_new(void);
void range_table_free(struct range_table *table);

/* Returns a new table with the same ranges and flags, but no owners. */
struct range_table *range_table_copy_unowned(const struct range_table *table);

guint range_table_count(const struct range_table *table);

/* Returns the first range that ends after the address, or NULL. It is valid until the next
 * change. */
const struct mapped_range *range_table_next(const struct range_table *table, uint64_t address);

/* The range must not be empty, and must overlap none in the table. */
void range_table_add(struct range_table *table, struct mapped_range range);

/* Takes out whatever lies from `start` to `end`, and appends those pieces to `taken`, an array of
 * struct mapped_range. */
void range_table_take(struct range_table *table, uint64_t start, uint64_t end, GArray *taken);

#endif

/* Finds the rows of a table whose key is two references, such as the edges and the nodes. Where
 * there are many, this is several times faster than a profile_builder. */
#ifndef ANALYSIS_UTIL_PAIR_INDEX_H
#define ANALYSIS_UTIL_PAIR_INDEX_H

#include <glib.h>
#include <stdint.h>

/* Returns an empty hash table with 64-bit numbers as keys. Free it with g_hash_table_unref. */
GHashTable *pair_index_new(void);

/* Returns the index of the pair's row in `table`. If there is no such row, it appends `row`, or
 * returns PROFILE_NONE if `row` is NULL. */
uint32_t pair_index_row(GHashTable *index, GArray *table, uint32_t first, uint32_t second,
                        const void *row);

#endif

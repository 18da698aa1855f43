/* Finds the rows of a table whose key is two references, such as the edges and the nodes. Where
 * there are many, this is several times faster than a profile_builder. */
#ifndef ANALYSIS_UTIL_PAIR_INDEX_H
#define ANALYSIS_UTIL_PAIR_INDEX_H

#include <glib.h>
#include <stdint.h>

/* Its keys are 64-bit numbers. */
GHashTable *pair_index_new(void);

/* The number of the pair's row. If it has none, `row` is appended; if that is NULL, the answer is
 * PROFILE_NONE. */
uint32_t pair_index_row(GHashTable *index, GArray *table, uint32_t first, uint32_t second,
                        const void *row);

#endif

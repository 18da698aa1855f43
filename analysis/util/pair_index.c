#include "analysis/util/pair_index.h"

#include "base/hash.h"

static guint pair_hash(gconstpointer pair)
{
    return hash_32(GPOINTER_TO_SIZE(pair));
}

GHashTable *pair_index_new(void)
{
    return g_hash_table_new(pair_hash, NULL);
}

uint32_t pair_index_row(GHashTable *index, GArray *table, uint32_t first, uint32_t second,
                        const void *row)
{
    gpointer key = GSIZE_TO_POINTER((uint64_t)first << 32 | second);
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(index, key));

    if (number == 0 && row) {
        number = g_array_append_vals(table, row, 1)->len;
        g_hash_table_insert(index, key, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

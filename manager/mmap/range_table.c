#include "manager/mmap/range_table.h"

#include <stdbool.h>

#include "manager/util/address_tree.h"

struct range_table {
    GTree *by_end;
};

struct range_table *range_table_new(void)
{
    struct range_table *table = g_new(struct range_table, 1);

    table->by_end = address_tree_new(g_free);
    return table;
}

void range_table_free(struct range_table *table)
{
    g_tree_unref(table->by_end);
    g_free(table);
}

guint range_table_count(const struct range_table *table)
{
    return (guint)g_tree_nnodes(table->by_end);
}

static struct mapped_range *next_range(const struct range_table *table, uint64_t address)
{
    return address_tree_after(table->by_end, address);
}

const struct mapped_range *range_table_next(const struct range_table *table, uint64_t address)
{
    return next_range(table, address);
}

static void insert(struct range_table *table, struct mapped_range range)
{
    g_tree_insert(table->by_end, GSIZE_TO_POINTER(range.end), g_memdup2(&range, sizeof range));
}

static bool can_join(const struct mapped_range *low, const struct mapped_range *high)
{
    return low && high && low->end == high->start && low->owner == high->owner &&
           low->flags == high->flags;
}

void range_table_add(struct range_table *table, struct mapped_range range)
{
    const struct mapped_range *below = g_tree_lookup(table->by_end, GSIZE_TO_POINTER(range.start));
    struct mapped_range *above = next_range(table, range.end);

    if (can_join(below, &range)) {
        range.start = below->start;
        g_tree_remove(table->by_end, GSIZE_TO_POINTER(below->end));
    }
    if (can_join(&range, above))
        above->start = range.start;
    else
        insert(table, range);
}

void range_table_take(struct range_table *table, uint64_t start, uint64_t end, GArray *taken)
{
    struct mapped_range *range;

    while (start < end && (range = next_range(table, start)) && range->start < end) {
        const struct mapped_range whole = *range;
        const struct mapped_range piece = {MAX(whole.start, start), MIN(whole.end, end),
                                           whole.owner, whole.flags};
        g_array_append_val(taken, piece);
        if (piece.end < whole.end)
            range->start = piece.end;
        else
            g_tree_remove(table->by_end, GSIZE_TO_POINTER(whole.end));
        if (whole.start < piece.start)
            insert(table,
                   (struct mapped_range){whole.start, piece.start, whole.owner, whole.flags});
        start = piece.end;
    }
}

static gboolean add_unowned(void *end G_GNUC_UNUSED, void *value, void *table)
{
    const struct mapped_range *range = value;

    range_table_add(table, (struct mapped_range){range->start, range->end, NULL, range->flags});
    return false;
}

struct range_table *range_table_copy_unowned(const struct range_table *table)
{
    struct range_table *copy = range_table_new();

    g_tree_foreach(table->by_end, add_unowned, copy);
    return copy;
}

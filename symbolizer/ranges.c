#include "symbolizer/ranges.h"

static int compare_starts(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

void ranges_sort(GArray *ranges)
{
    g_array_sort(ranges, compare_starts);
}

static struct range *range_at(GArray *ranges, size_t index)
{
    return (void *)(ranges->data + index * g_array_get_element_size(ranges));
}

void *ranges_find(GArray *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (range_at(ranges, middle)->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return NULL;
    struct range *range = range_at(ranges, low - 1);
    return address == range->start || address - range->start < range->size ? range : NULL;
}

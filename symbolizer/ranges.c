#include "symbolizer/ranges.h"

#include <string.h>

#include "support/radix_sort.h"

static struct range *range_at(GArray *ranges, size_t index)
{
    return (void *)(ranges->data + index * g_array_get_element_size(ranges));
}

/* With g_array_sort(), sorting libc's symbols was most of the cost of a short run. */
void ranges_sort(GArray *ranges)
{
    const size_t size = g_array_get_element_size(ranges);
    g_autofree void *spare = g_malloc_n(ranges->len, size);
    const void *sorted = radix_sort(ranges->data, spare, ranges->len, size);

    if (sorted != ranges->data)
        memcpy(ranges->data, sorted, ranges->len * size);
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

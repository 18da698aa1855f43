#include "symbolizer/ranges.h"

#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static struct range *range_at(GArray *ranges, size_t index)
{
    return (void *)(ranges->data + index * g_array_get_element_size(ranges));
}

static unsigned digit_of(const char *element, unsigned shift)
{
    return (((const struct range *)(const void *)element)->start >> shift) % DIGITS;
}

static void sort_by_digit(char *to, const char *from, size_t count, size_t size, unsigned shift)
{
    unsigned next[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[digit_of(from + i * size, shift) + 1]++;
    for (unsigned digit = 1; digit < DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < count; i++)
        memcpy(to + next[digit_of(from + i * size, shift)]++ * size, from + i * size, size);
}

/* A radix sort: with g_array_sort(), libc's symbols were most of the cost of a short run. */
void ranges_sort(GArray *ranges)
{
    uint64_t varying = 0;
    for (size_t i = 1; i < ranges->len; i++)
        varying |= range_at(ranges, i)->start ^ range_at(ranges, 0)->start;

    size_t size = g_array_get_element_size(ranges);
    char *scratch = g_malloc_n(ranges->len, size);
    char *from = ranges->data, *to = scratch;
    for (unsigned shift = 0; shift < 64 && varying >> shift; shift += DIGIT_BITS) {
        sort_by_digit(to, from, ranges->len, size, shift);
        char *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != ranges->data)
        memcpy(ranges->data, from, ranges->len * size);
    g_free(scratch);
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

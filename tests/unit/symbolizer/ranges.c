#include <criterion/criterion.h>

#include "symbolizer/ranges.h"

Test(ranges, finds_what_was_added_in_any_order)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned shift = 4; shift <= 52; shift += 4) {
        g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(struct range));
        for (uint64_t i = 1; i <= 1000; i++) {
            struct range range = {i << shift, i % 8};
            g_array_insert_val(ranges, g_rand_int(random) % i, range);
        }
        ranges_sort(ranges);

        for (uint64_t i = 1; i <= 1000; i++) {
            uint64_t start = i << shift, end = start + MAX(i % 8, 1);
            struct range *expected = &g_array_index(ranges, struct range, i - 1);
            if (expected->start != start || ranges_find(ranges, start) != expected ||
                ranges_find(ranges, end - 1) != expected || ranges_find(ranges, end) ||
                ranges_find(ranges, start - 1))
                cr_assert_fail("range %d, shifted by %u", (int)i, shift);
        }
    }
}

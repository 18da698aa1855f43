#include <criterion/criterion.h>
#include <string.h>

#include "formats/util/timed_item.h"

enum { ITEMS = 150000 }; /* three runs */

static bool is_in_order(const struct timed_item *a, const struct timed_item *b,
                        enum timed_order order)
{
    if (order == TIMED_BY_TRACK && a->track != b->track)
        return a->track < b->track;
    if (a->time != b->time)
        return a->time < b->time;
    return order == TIMED_BY_TIME_AND_END && a->end != b->end ? a->end > b->end : a->tag < b->tag;
}

/* Most times tie, some use all 64 bits, and some payloads are larger than a run's buffer. */
static void add_items(struct disk_sort *sorter)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);

    for (uint32_t i = 0; i < ITEMS; i++) {
        uint64_t dice = g_rand_int(random);
        struct timed_item item = {.time = i % 3 ? dice % 5000 : dice << 32,
                                  .end = dice / 5000 % 3,
                                  .track = g_rand_int(random) % 4,
                                  .tag = i,
                                  .size = i % 20000 == 0 ? 200000 : 8 * (i % 3)};

        memset(disk_sort_add(sorter, &item), (uint8_t)i, item.size);
    }
}

static void expect_sorted(enum timed_order order)
{
    struct disk_sort *sorter = timed_item_sorter_new(order);
    struct timed_item previous = {0};
    unsigned count = 0, faults = 0;

    add_items(sorter);
    for (struct timed_item *item; (item = disk_sort_next(sorter, NULL)); previous = *item) {
        const uint8_t *payload = (const uint8_t *)(item + 1);

        faults += count++ > 0 && !is_in_order(&previous, item, order);
        for (uint32_t i = 0; i < item->size; i++)
            faults += payload[i] != (uint8_t)item->tag;
    }
    cr_expect_eq(count, ITEMS);
    cr_expect_eq(faults, 0);
    disk_sort_free(sorter);
}

Test(timed_item, by_time)
{
    expect_sorted(TIMED_BY_TIME);
}

Test(timed_item, by_time_and_end)
{
    expect_sorted(TIMED_BY_TIME_AND_END);
}

Test(timed_item, by_track)
{
    expect_sorted(TIMED_BY_TRACK);
}

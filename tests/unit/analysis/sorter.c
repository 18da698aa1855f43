#include <criterion/criterion.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "analysis/slices/sorter.h"

struct item {
    uint32_t key, number;
};

static int by_key(gconstpointer left, gconstpointer right)
{
    const struct item *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static struct disk_sort *filled(uint32_t count, size_t memory)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    struct disk_sort *sorter = disk_sort_new(sizeof(struct item), by_key, memory);
    for (uint32_t i = 0; i < count; i++)
        disk_sort_add(sorter, &(struct item){g_rand_int(random) % 100, i});
    return sorter;
}

Test(sorter, is_stable_in_memory_and_on_disk)
{
    static const uint32_t counts[] = {0, 1, 100, 101, 200, 1234, 20000};
    for (unsigned i = 0; i < G_N_ELEMENTS(counts); i++) {
        struct disk_sort *sorter = filled(counts[i], 100 * sizeof(struct item));
        struct item last = {0};
        uint32_t taken = 0;
        for (const struct item *item; (item = disk_sort_next(sorter, NULL)); last = *item, taken++)
            cr_assert(taken == 0 || item->key > last.key ||
                      (item->key == last.key && item->number > last.number));
        cr_assert_eq(taken, counts[i]);
        disk_sort_free(sorter);
    }
}

Test(sorter, says_where_it_could_not_write)
{
    g_setenv("TMPDIR", "/no/such/folder", TRUE);
    struct disk_sort *sorter = filled(1000, 64);
    g_autoptr(GError) error = NULL;
    cr_assert_null(disk_sort_next(sorter, &error));
    cr_expect(strstr(error->message, "/no/such/folder"), "%s", error->message);
    disk_sort_free(sorter);
}

Test(sorter, needs_no_file_for_one_batch)
{
    g_setenv("TMPDIR", "/no/such/folder", TRUE);
    struct disk_sort *sorter = filled(100, 100 * sizeof(struct item));
    unsigned taken = 0;
    while (disk_sort_next(sorter, NULL))
        taken++;
    cr_expect_eq(taken, 100);
    disk_sort_free(sorter);
}

struct keyed_item {
    uint32_t number, size;
    uint64_t minor, major;
};

static int by_keys(gconstpointer left, gconstpointer right)
{
    const struct keyed_item *a = left, *b = right;
    if (a->major != b->major)
        return a->major < b->major ? -1 : 1;
    return (a->minor > b->minor) - (a->minor < b->minor);
}

/* Each payload repeats the low byte of its item's number. A few are larger than `memory`. */
static struct disk_sort *filled_with_keys(uint32_t count, size_t memory)
{
    static const struct disk_sort_layout layout = {
        .item_size = sizeof(struct keyed_item),
        .key_count = 2,
        .key_offsets = {offsetof(struct keyed_item, major), offsetof(struct keyed_item, minor)},
        .payload_size_offset = offsetof(struct keyed_item, size),
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    struct disk_sort *sorter = disk_sort_new_keyed(&layout, by_keys, memory);
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t dice = g_rand_int(random);
        const struct keyed_item item = {i, i % 999 == 500 ? (uint32_t)memory + 8 : 8 * (i % 4),
                                        dice % 8 << 61, dice / 8 % 5};
        memset(disk_sort_add(sorter, &item), (uint8_t)i, item.size);
    }
    return sorter;
}

Test(sorter, keeps_payloads_with_keyed_items)
{
    static const uint32_t counts[] = {0, 1, 50, 200, 5000};
    for (unsigned i = 0; i < G_N_ELEMENTS(counts); i++) {
        struct disk_sort *sorter = filled_with_keys(counts[i], 4096);
        struct keyed_item last = {0};
        uint32_t taken = 0, faults = 0;
        for (const struct keyed_item *item; (item = disk_sort_next(sorter, NULL)); last = *item) {
            const int order = by_keys(&last, item);
            faults += taken++ > 0 && (order > 0 || (order == 0 && last.number >= item->number));
            for (uint32_t byte = 0; byte < item->size; byte++)
                faults += ((const uint8_t *)(item + 1))[byte] != (uint8_t)item->number;
        }
        cr_expect_eq(taken, counts[i]);
        cr_expect_eq(faults, 0, "with %u items", counts[i]);
        cr_expect_null(disk_sort_next(sorter, NULL));
        disk_sort_free(sorter);
    }
}

Test(sorter, takes_payloads_after_a_failure)
{
    g_setenv("TMPDIR", "/no/such/folder", TRUE);
    struct disk_sort *sorter = filled_with_keys(5000, 4096);
    g_autoptr(GError) error = NULL;
    cr_assert_null(disk_sort_next(sorter, &error));
    cr_expect(strstr(error->message, "/no/such/folder"), "%s", error->message);
    disk_sort_free(sorter);
}

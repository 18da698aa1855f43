#include <criterion/criterion.h>
#include <stdint.h>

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

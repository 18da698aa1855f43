#include <criterion/criterion.h>

#include "manager/heap/heap.h"

static const struct stack STACKS[2];

static struct heap *new_heap(void)
{
    struct process_info *process = process_info_new(1);
    struct heap *heap = heap_new(process, 0, 100);

    process_info_unref(process);
    return heap;
}

static const struct site *site_of(const struct heap *heap, int stack)
{
    return g_hash_table_lookup(heap->sites, &STACKS[stack]);
}

Test(heap, sites_remember_the_peak)
{
    struct heap *heap = new_heap();

    heap_allocate(heap, 1, 0x100, 10, &STACKS[0]);
    heap_allocate(heap, 2, 0x200, 20, &STACKS[1]);
    heap_free(heap, 3, 0x200, true);
    heap_allocate(heap, 4, 0x200, 5, &STACKS[0]);
    cr_expect_eq(heap->peak_bytes, 30);
    cr_expect_eq(heap->peak_ns, 2);
    cr_expect_eq(site_at_peak(site_of(heap, 0)).bytes, 10);
    cr_expect_eq(site_at_peak(site_of(heap, 1)).bytes, 20);
    cr_expect_eq(site_of(heap, 1)->short_lived, 1);

    heap_allocate(heap, 5, 0x300, 16, &STACKS[0]);
    cr_expect_eq(site_at_peak(site_of(heap, 0)).bytes, 31);
    cr_expect_eq(site_at_peak(site_of(heap, 1)).bytes, 0);
    heap_unref(heap);
}

Test(heap, gaps_in_the_recording_are_harmless)
{
    struct heap *heap = new_heap();

    heap_free(heap, 1, 0x100, false);
    heap_allocate(heap, 2, 0x100, 10, &STACKS[0]);
    heap_allocate(heap, 3, 0x100, 3, &STACKS[1]);
    heap_undo_move(heap, 4, heap, 0x100);
    cr_expect_eq(heap->live_bytes, 3);
    cr_expect_eq(site_of(heap, 0)->live.blocks, 0);

    heap_forget_blocks(heap, 5);
    heap_free(heap, 6, 0x100, false);
    cr_expect_eq(heap->live_bytes, 0);
    cr_expect_eq(site_of(heap, 1)->live.bytes, 0);
    cr_expect_eq(site_of(heap, 1)->allocated.bytes, 3);
    heap_unref(heap);
}

Test(heap, a_child_frees_only_its_own_copy)
{
    struct heap *parent = new_heap(), *child = new_heap();
    struct block block;

    heap_allocate(parent, 1, 0x100, 10, &STACKS[0]);
    heap_allocate(parent, 2, 0x200, 20, &STACKS[0]);
    heap_inherit(child, parent, 3);
    heap_free(child, 4, 0x100, false);
    heap_free(parent, 4, 0x200, false);
    cr_expect_eq(site_of(parent, 0)->live.bytes, 10);
    cr_expect(block_table_find_around(&parent->blocks, 0x100, &block));
    heap_unref(parent);

    cr_expect_eq(child->live_bytes, 20);
    heap_free(child, 5, 0x200, false);
    cr_expect_eq(child->live_bytes, 0);
    heap_unref(child);
}

Test(block_table, agrees_with_an_array)
{
    enum { PLACES = 3000, SPACING = 1 << 16 };
    static uint64_t sizes[PLACES];
    static struct site site;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct block_table table = {0};
    struct block block;
    int mistakes = 0;

    for (int i = 0; i < 30000; i++) {
        const uint64_t place = g_rand_int(random) % PLACES, start = (place + 1) * SPACING - 48;
        const uint64_t size = 1 + g_rand_int(random) % (1U << g_rand_int(random) % 17);
        const uint64_t offset = g_rand_int(random) % MIN(2 * sizes[place] + 1, SPACING);
        const bool found = block_table_find_around(&table, start + offset, &block);
        mistakes += found != (offset < sizes[place]) || (found && block.address != start);

        const bool puts = g_rand_boolean(random);
        const bool was_there =
            puts ? block_table_put(&table, (struct block){start, size, &site}, &block)
                 : block_table_take(&table, start, &block);
        mistakes += was_there != (sizes[place] > 0) || (was_there && block.size != sizes[place]);
        sizes[place] = puts ? size : 0;
    }
    cr_expect_eq(mistakes, 0);
    block_table_clear(&table);
}

Test(series, thinning_keeps_the_extremes_and_the_end)
{
    struct series series;
    int extremes = 0;

    series_init(&series, 16);
    for (uint64_t time = 1; time <= 100000; time++)
        series_add(&series, time, time == 31415 ? 999 : time == 27182 ? 1 : 100 + time % 7);
    g_autoptr(GArray) array = series_points(&series);
    const struct counter_point *points = (const struct counter_point *)array->data;

    cr_expect_leq(array->len, 3 * 16);
    for (guint i = 1; i < array->len; i++) {
        cr_expect_gt(points[i].time, points[i - 1].time);
        extremes += (points[i].time == 31415 && points[i].value == 999) ||
                    (points[i].time == 27182 && points[i].value == 1);
    }
    cr_expect_eq(extremes, 2);
    cr_expect_eq(points[array->len - 1].value, 100 + 100000 % 7);
    series_clear(&series);
}

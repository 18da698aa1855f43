#include <criterion/criterion.h>
#include <stdalign.h>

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

static void count_block(void *sums, const struct block *block)
{
    ((struct amount *)sums)->blocks++;
    ((struct amount *)sums)->bytes += block->size;
}

/* Halfway, the table is replaced by a copy, whose pages the original goes on holding. */
static void check_against_array(uint32_t places, unsigned size_bits)
{
    static alignas(16) struct site sites[2];
    const uint64_t spacing = UINT64_C(1) << size_bits;
    g_autofree uint64_t *sizes = g_new0(uint64_t, places);
    g_autoptr(GRand) random = g_rand_new_with_seed(places);
    struct block_table table = {0}, original = {0};
    struct amount live = {0}, at_copy = {0}, visited = {0};
    struct block block;
    int mistakes = 0;

    for (uint32_t i = 0; i < 10 * places; i++) {
        const uint64_t place = g_rand_int(random) % places, start = (place + 1) * spacing - 48;
        const uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
        const uint64_t size = 1 + bits % (spacing >> g_rand_int(random) % size_bits);
        const uint64_t offset = bits % MIN(2 * sizes[place] + 1, spacing);
        if (i % 8 == 0 && i > places / 4) {
            const bool found = block_table_find_around(&table, start + offset, &block);
            mistakes += found != (offset < sizes[place]) || (found && block.address != start);
        }
        if (g_rand_int(random) % 3 == 0) {
            const bool was_there = block_table_take(&table, start, &block);
            mistakes += was_there != (sizes[place] > 0) ||
                        (was_there && (block.size != sizes[place] || block.site != sites));
            live = (struct amount){live.blocks - was_there, live.bytes - sizes[place]};
            sizes[place] = 0;
        } else if (block_table_add(&table, start, size, sites)) {
            mistakes += sizes[place] > 0;
            live = (struct amount){live.blocks + 1, live.bytes + (sizes[place] = size)};
        } else {
            mistakes += sizes[place] == 0;
        }
        if (i == places / 2) {
            original = table;
            block_table_copy(&table, &original);
            at_copy = live;
        }
    }
    cr_expect_eq(mistakes, 0);
    block_table_visit(&table, count_block, &visited);
    block_table_visit(&original, count_block, &visited);
    cr_expect_eq(visited.blocks, live.blocks + at_copy.blocks);
    cr_expect_eq(visited.bytes, live.bytes + at_copy.bytes);
    block_table_clear(&table);
    block_table_clear(&original);
    cr_expect_eq(paged_tables_bytes(), 0);
}

Test(block_table, agrees_with_an_array)
{
    check_against_array(300, 38);
    check_against_array(3000, 24);
    check_against_array(30000, 16);
}

/* A search that fails starts the locators. In the end, each block is replaced by a large one. */
static void check_bytes_for_each_block(uint64_t size, uint64_t first_search)
{
    enum { BLOCKS = 200000, ALLOWANCE = 300 << 10, SPACING = 8208 };
    static alignas(16) struct site site;
    struct block_table table = {0};
    struct block block;
    int excesses = 0;

    for (uint64_t i = 1; i <= BLOCKS; i++) {
        block_table_add(&table, i * SPACING, size, &site);
        if (i == first_search)
            cr_expect_not(block_table_find_around(&table, 8, &block));
        excesses += paged_tables_bytes() > MAX(47 * i, ALLOWANCE);
    }
    for (uint64_t i = 1; i <= BLOCKS; i++) {
        block_table_take(&table, i * SPACING, &block);
        block_table_add(&table, i * SPACING, 8192, &site);
        excesses += paged_tables_bytes() > 47 * BLOCKS;
    }
    cr_expect_eq(excesses, 0);
    block_table_clear(&table);
}

Test(block_table, takes_under_48_bytes_for_each_block_at_every_count)
{
    check_bytes_for_each_block(16, 1);
    check_bytes_for_each_block(8192, 1);
    check_bytes_for_each_block(8192, 100000);
}

static void expect_near(uint64_t estimate, double truth)
{
    cr_expect_float_eq((double)estimate, truth, truth / 20);
}

Test(heap, a_reduced_heap_counts_allocations_and_estimates_what_is_live)
{
    enum { BLOCKS = 200000, BIG = 1 << 24 };
    struct heap *heap = new_heap(), *child = new_heap();

    heap_allocate(heap, 1, UINT64_C(1) << 40, BIG, &STACKS[1]);
    for (uint64_t i = 1; i <= BLOCKS; i++) {
        heap_allocate(heap, i, i * 64, 10 + i % 21, &STACKS[0]);
        if (i == BLOCKS / 4)
            heap_reduce(heap, i, "here");
        cr_assert(!heap->shortage || block_table_count(&heap->blocks) <= REDUCED_HEAP_BLOCKS);
    }
    cr_expect_eq(site_of(heap, 0)->allocated.blocks, BLOCKS);
    cr_expect_eq(site_of(heap, 1)->live.bytes, BIG);
    expect_near(site_of(heap, 0)->live.blocks, BLOCKS);
    expect_near(site_of(heap, 0)->live.bytes, 20 * BLOCKS);
    expect_near(heap->peak_bytes - BIG, 20 * BLOCKS);

    heap_inherit(child, heap, BLOCKS);
    for (uint64_t i = 1; i <= BLOCKS; i++) {
        heap_free(heap, BLOCKS + i, i * 64, false);
        heap_free(child, BLOCKS + i, i * 64, false);
    }
    cr_expect_eq(site_of(heap, 0)->live.blocks, 0);
    cr_expect_eq(heap->live_bytes, BIG);
    cr_expect_eq(child->live_bytes, BIG);
    heap_unref(child);
    heap_unref(heap);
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

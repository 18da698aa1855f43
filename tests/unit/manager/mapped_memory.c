#include <criterion/criterion.h>

#include "manager/mmap/mapped_memory.h"
#include "protocol/backtrace.h"

enum { PAGES = 64, STACK_COUNT = 3, NOBODY = STACK_COUNT, STEPS = 20000 };

static const struct stack STACKS[STACK_COUNT];

/* The same figures, page by page. Here a page is one byte. */
struct model {
    struct page {
        bool is_mapped;
        uint32_t flags;
        int owner;
    } pages[PAGES];
    uint64_t peak[MMAP_KINDS], at_peak[MMAP_KINDS][STACK_COUNT + 1];
};

static enum mmap_kind kind_of(uint32_t flags)
{
    return flags & RANGE_NO_ACCESS ? MMAP_RESERVED : flags ? MMAP_FILE : MMAP_ANONYMOUS;
}

static void compare(struct model *model, const struct mapped_memory *memory, enum mmap_kind kind)
{
    uint64_t live[STACK_COUNT + 1] = {0}, total = 0;

    for (const struct page *page = model->pages; page < model->pages + PAGES; page++) {
        if (page->is_mapped && kind_of(page->flags) == kind) {
            live[page->owner]++;
            total++;
        }
    }
    if (total > model->peak[kind]) {
        model->peak[kind] = total;
        memcpy(model->at_peak[kind], live, sizeof live);
    }
    bool agrees = memory->totals[kind].live_bytes == total;
    for (int i = 0; i < STACK_COUNT; i++) {
        const struct mmap_site *site = g_hash_table_lookup(memory->sites, &STACKS[i]);
        agrees &= site ? site->of_kind[kind].live_bytes == live[i] &&
                             mmap_site_at_peak(memory, site, kind) == model->at_peak[kind][i]
                       : live[i] == 0;
    }
    cr_assert(agrees);
}

static void protect_page(struct page *page, uint32_t flags, int stack)
{
    if ((page->flags ^ flags) & RANGE_NO_ACCESS) {
        page->flags ^= RANGE_NO_ACCESS;
        page->owner = flags & RANGE_NO_ACCESS ? NOBODY : stack;
    }
}

static void take_step(struct model *model, struct mapped_memory *memory, GRand *random)
{
    const int start = g_rand_int_range(random, 0, PAGES), length = g_rand_int_range(random, 1, 12);
    const int stack = g_rand_int_range(random, 0, STACK_COUNT);
    const struct mapped_range range = {(uint64_t)start, (uint64_t)MIN(start + length, PAGES),
                                       .flags = (uint32_t)g_rand_int_range(random, 0, 4)};
    struct page *first = model->pages + range.start, *end = model->pages + range.end;

    switch (g_rand_int_range(random, 0, 4)) {
    case 0:
        mapped_memory_map(memory, 1, range, &STACKS[stack]);
        for (struct page *page = first; page < end; page++)
            *page = (struct page){true, range.flags, stack};
        break;
    case 1:
        mapped_memory_protect(memory, 1, range, &STACKS[stack]);
        for (struct page *page = first; page < end; page++)
            protect_page(page, range.flags, stack);
        break;
    case 2:
        mapped_memory_unmap(memory, 1, range, model);
        cr_assert_eq(mapped_memory_unmapped_flags(memory, model),
                     first->is_mapped ? first->flags : 0);
        for (struct page *page = first; page < end; page++)
            page->is_mapped = false;
        break;
    default:
        mapped_memory_unmap(memory, 1, range, model);
        mapped_memory_undo_unmap(memory, 1, range.start, model);
    }
}

Test(mapped_memory, agrees_with_a_table_of_pages)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct mapped_memory *memory = mapped_memory_new(NULL, 1, 100);
    struct model model = {0};

    for (int step = 0; step < STEPS; step++) {
        take_step(&model, memory, random);
        for (enum mmap_kind kind = 0; kind < MMAP_KINDS; kind++)
            compare(&model, memory, kind);
    }
    mapped_memory_forget(memory, 2);
    memset(model.pages, 0, sizeof model.pages);
    compare(&model, memory, MMAP_ANONYMOUS);
    mapped_memory_free(memory);
}

Test(mapped_memory, holes_cannot_grow_the_table_past_its_limit)
{
    struct mapped_memory *memory = mapped_memory_new(NULL, 1, 100);
    const uint64_t end = 4 * MAX_MAPPED_RANGES;

    mapped_memory_map(memory, 1, (struct mapped_range){0, end}, &STACKS[0]);
    for (uint64_t hole = 1; hole < end; hole += 2)
        mapped_memory_unmap(memory, 1, (struct mapped_range){hole, hole + 1}, memory);
    cr_expect_leq(range_table_count(memory->ranges), MAX_MAPPED_RANGES);
    cr_expect(memory->has_overflowed);
    mapped_memory_free(memory);
}
